# Run with: promtool test rules prometheus/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: the budget falls below an hour on two replicas, and a tier with no quota has no figure
    interval: 1m
    input_series:
      - {series: 'indexgate_budget_remaining_seconds{job="a",instance="1"}', values: 4200-60x20}
      - {series: 'indexgate_budget_remaining_seconds{job="a",instance="2"}', values: 4200-60x20}
      - {series: 'indexgate_ticks_total{job="b"}', values: 0+1x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: IndexgateLowBudget}
      - eval_time: 11m
        alertname: IndexgateLowBudget
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations:
              summary: Little of today's indexer runtime is left.
              description: Run `indexgate report` to see what spent it (docs/alarms.md#low-budget).

  - name: a wait passes 26 hours
    interval: 1m
    input_series:
      - {series: 'indexgate_oldest_wait_seconds{job="a"}', values: 93000+60x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: IndexgateStuckQueue}
      - eval_time: 11m
        alertname: IndexgateStuckQueue
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations:
              summary: A trigger has waited for more than 26 hours.
              description: The dashboard or `indexgate queue` says for what (docs/alarms.md#stuck-queue).

  - name: old failures raise nothing, and a new one does for five minutes
    interval: 1m
    input_series:
      - {series: 'indexgate_triggers_failed_total{job="a"}', values: 7x9 8x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: IndexgateFailedTriggers}
      - eval_time: 10m
        alertname: IndexgateFailedTriggers
        exp_alerts:
          - exp_labels: {job: a, severity: warning}
            exp_annotations:
              summary: Triggers have failed for good.
              description: The dashboard or `indexgate queue` gives Azure's message (docs/alarms.md#failed-triggers).
      - {eval_time: 16m, alertname: IndexgateFailedTriggers}

  - name: after 20 minutes one function's ticks stop, another cannot be scraped, and a third works on
    interval: 1m
    input_series:
      - {series: 'indexgate_ticks_total{job="stopped"}', values: 0+1x20 20x20}
      - {series: 'indexgate_ticks_total{job="down"}', values: 0+1x20 stale}
      - {series: 'indexgate_ticks_total{job="working"}', values: 0+1x40}
    alert_rule_test:
      - {eval_time: 0m, alertname: IndexgateTickStopped}
      - {eval_time: 34m, alertname: IndexgateTickStopped}
      - eval_time: 35m
        alertname: IndexgateTickStopped
        exp_alerts:
          - exp_labels: {job: stopped, severity: critical}
            exp_annotations: &tickStopped
              summary: No tick has done its work for 15 minutes.
              description: Waiting triggers do not start (docs/alarms.md#tick-stopped).
          - {exp_labels: {job: down, severity: critical}, exp_annotations: *tickStopped}

  - name: no function has ever been scraped
    interval: 1m
    alert_rule_test:
      - eval_time: 1m
        alertname: IndexgateTickStopped
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: *tickStopped}
