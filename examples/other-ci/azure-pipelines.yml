# Reindex every tenant from Azure Pipelines, through the function. Define the
# variables INDEXGATE_URL and, as a secret, INDEXGATE_TOKEN.
#
# The build's id stays the same when a job is run again, so no indexer is reset
# twice. The job ends as soon as the function has stored the triggers.
trigger: none

pool:
  vmImage: ubuntu-latest

variables:
  version: 1.0.0

steps:
  - checkout: none

  - bash: |
      set -euo pipefail
      curl -fsSL "https://github.com/OWNER/indexgate/releases/download/v$VERSION/indexgate_${VERSION}_linux_amd64.tar.gz" | tar -xz indexgate
    displayName: Install indexgate

  - bash: |
      ./indexgate run 'tenant-*' --reset --idempotency-key "azure-$BUILD_BUILDID" --on-low queue --wait-for-completion=false
    displayName: Reindex the tenants
    env:
      INDEXGATE_TOKEN: $(INDEXGATE_TOKEN) # a secret reaches a script only if it is mapped
