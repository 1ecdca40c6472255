# Prometheus alert rules for indexgate. They match the CloudWatch alarms of template.yaml, with the same
# default thresholds. Scrape GET /metrics with INDEXGATE_READ_TOKEN as the bearer token, in one job for
# each search service. Replicas share one store and give the same figures, so each rule takes one of them.
groups:
  - name: indexgate
    rules:
      - alert: IndexgateLowBudget
        expr: min by (job) (min_over_time(indexgate_budget_remaining_seconds[5m])) < 3600
        labels: {severity: warning}
        annotations:
          summary: Little of today's indexer runtime is left.
          description: Run `indexgate report` to see what spent it (docs/alarms.md#low-budget).

      - alert: IndexgateStuckQueue
        expr: max by (job) (max_over_time(indexgate_oldest_wait_seconds[5m])) > 93600
        labels: {severity: warning}
        annotations:
          summary: A trigger has waited for more than 26 hours.
          description: The dashboard or `indexgate queue` says for what (docs/alarms.md#stuck-queue).

      - alert: IndexgateFailedTriggers
        expr: max by (job) (increase(indexgate_triggers_failed_total[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Triggers have failed for good.
          description: The dashboard or `indexgate queue` gives Azure's message (docs/alarms.md#failed-triggers).

      # The count stands still, or cannot be scraped, as when the function or its store is down.
      - alert: IndexgateTickStopped
        expr: >-
          max by (job) (last_over_time(indexgate_ticks_total[1d])) == max by (job) (last_over_time(indexgate_ticks_total[1d] offset 15m))
          or absent_over_time(indexgate_ticks_total[1d])
        labels: {severity: critical}
        annotations:
          summary: No tick has done its work for 15 minutes.
          description: Waiting triggers do not start (docs/alarms.md#tick-stopped).
