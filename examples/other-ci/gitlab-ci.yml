# Reindex every tenant from GitLab CI/CD, through the function. Save this as
# .gitlab-ci.yml, and define the variables INDEXGATE_URL and, masked,
# INDEXGATE_TOKEN.
#
# The pipeline's id stays the same when a job is retried, so no indexer is reset
# twice. The job ends as soon as the function has stored the triggers.
reindex:
  image: alpine:3
  when: manual
  variables:
    VERSION: 1.0.0
  before_script:
    - wget -qO- "https://github.com/OWNER/indexgate/releases/download/v$VERSION/indexgate_${VERSION}_linux_amd64.tar.gz" | tar -xz indexgate
  script:
    - ./indexgate run 'tenant-*' --reset --idempotency-key "gitlab-$CI_PIPELINE_ID" --on-low queue --wait-for-completion=false
