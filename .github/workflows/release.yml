name: Release

on:
  workflow_dispatch:
    inputs:
      tag:
        description: The new version, such as v1.2.3 or v1.2.3-rc.1
        required: true

permissions:
  contents: read

concurrency: release

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      TAG: ${{ inputs.tag }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
      - uses: actions/setup-go@d8cbb8045d7f43706b9177cceb36c1f91a6644d5 # v7.1.0
        with:
          go-version: "1.27"
          check-latest: true
          cache: false
      - uses: mamba-org/setup-micromamba@f457c30a868e4760d3a6fcea5f25dc655b8edf39 # v3.2.1

      - name: Build, pin the checksums and tag
        run: |
          scripts/tools release
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          PATH="$PWD/.tools/bin:$PATH" scripts/release "$TAG" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$TAG"

      - name: Build the image for Azure
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}-azure:${TAG#v}"
          docker build --file functions/azure/Dockerfile --build-arg "VERSION=${TAG#v}" --tag "$image" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm "$image" --version | grep -Fx "indexgate ${TAG#v}"
          echo "IMAGE=$image" >>"$GITHUB_ENV"

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(inputs.tag, '-') }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$IMAGE"
          git push origin "refs/tags/$TAG"
          gh release create "$TAG" dist/assets/* --verify-tag --prerelease="$PRERELEASE" --title "$TAG" \
            --notes "Built with $(go env GOVERSION). The image for Azure is $IMAGE. [What changed]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$TAG/CHANGELOG.md)."

      # Last, so that nobody who follows the major version meets a release without its binaries.
      - name: Move the major tag
        if: ${{ !contains(inputs.tag, '-') }}
        run: git push --force origin "HEAD:refs/tags/${TAG%%.*}"
