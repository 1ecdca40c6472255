# scripts/release runs this, and docs/internals/releasing.md tells how.
version: 2
project_name: indexgate

builds:
  # Nothing about the commit or the machine goes into a binary, so the commit that
  # pins a binary's checksum builds that same binary.
  - &binary
    id: indexgate
    binary: indexgate
    main: ./action
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=false]
    ldflags: ["-s -w -buildid= -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *binary
    id: local
    binary: indexgate-local
    main: ./functions/local
  - <<: *binary
    id: lambda
    binary: bootstrap
    main: ./functions/lambda
    targets: [linux_arm64]
    tags: [lambda.norpc]

archives:
  # For people: the command line and the local function.
  - id: programs
    ids: [indexgate, local]
    name_template: "indexgate_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: &program
      owner: root
      group: root
      mode: 0755
      mtime: "{{ .CommitDate }}"
    files:
      - src: "{LICENSE,*.md,docs/*,examples/*.yml,examples/other-ci/*,prometheus/alerts.yml,rules.schema.json}"
        info: &document
          <<: *program
          mode: 0644
  # For the launcher, which has nothing to unpack an archive with.
  - id: action
    ids: [indexgate]
    name_template: "indexgate-action_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [binary]
  - id: lambda
    ids: [lambda]
    name_template: "indexgate-lambda_{{ .Version }}_{{ .Arch }}"
    formats: [zip]
    builds_info: *program
    files:
      - src: LICENSE
        info: *document

checksum:
  name_template: checksums.txt

# The workflow publishes, once the checksums are in the tagged commit.
release:
  disable: true
changelog:
  disable: true
