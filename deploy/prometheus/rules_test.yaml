# Each alert has a series that must fire it and a near miss that must not.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: the backlog counts each task once, and none in a paused queue
    interval: 1m
    input_series:
      - {series: 'gavel_queue_waiting{queue="blue",instance="a"}', values: 30+0x70}
      - {series: 'gavel_queue_taken{queue="blue",instance="a"}', values: 8+0x70}
      - {series: 'gavel_queue_paused{queue="blue",instance="a"}', values: 0+0x70}
      - {series: 'gavel_queue_waiting{queue="blue",instance="b"}', values: 30+0x70}
      - {series: 'gavel_queue_taken{queue="blue",instance="b"}', values: 8+0x70}
      - {series: 'gavel_queue_paused{queue="blue",instance="b"}', values: 0+0x70}
      - {series: 'gavel_queue_waiting{queue="red",instance="a"}', values: 50+0x70}
      - {series: 'gavel_queue_taken{queue="red",instance="a"}', values: 0+0x70}
      - {series: 'gavel_queue_paused{queue="red",instance="a"}', values: 1+0x70}
    promql_expr_test:
      - expr: queue:gavel_backlog:max
        eval_time: 1m
        exp_samples:
          - {labels: 'queue:gavel_backlog:max{queue="blue"}', value: 38}
          - {labels: 'queue:gavel_backlog:max{queue="red"}', value: 0}
    alert_rule_test:
      - {alertname: GavelQueueLeftPaused, eval_time: 59m}
      - alertname: GavelQueueLeftPaused
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, queue: red}
            exp_annotations: {summary: red has been paused for an hour.}

  - name: losing every process fires, and losing one does not
    interval: 1m
    input_series:
      - {series: 'gavel_build_info{instance="a"}', values: 1 stale}
      - {series: 'gavel_build_info{instance="b"}', values: 1+0x10 stale}
    alert_rule_test:
      - {alertname: GavelDown, eval_time: 10m}
      - alertname: GavelDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No Gavel process answers scrapes.}

  - name: the store is unreachable only when no process reaches it
    interval: 1m
    input_series:
      - {series: 'gavel_store_up{instance="a"}', values: 0+0x20}
      - {series: 'gavel_store_up{instance="b"}', values: 1+0x9 0+0x10}
    alert_rule_test:
      - {alertname: GavelStoreUnreachable, eval_time: 11m}
      - alertname: GavelStoreUnreachable
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No process can read JetStream. Check that two NATS nodes are up.}

  - name: the store fills
    interval: 1m
    input_series:
      - {series: gavel_store_free_bytes, values: 1100000000+0x9 1000000000+0x10}
    alert_rule_test:
      - {alertname: GavelStoreNearlyFull, eval_time: 9m}
      - alertname: GavelStoreNearlyFull
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Under 1 GiB is left for new cases. Raise the storage limits.}

  - name: a lasting outage fires, and a short one does not
    interval: 1m
    input_series:
      - {series: 'gavel_endpoint_down{endpoint="lasting"}', values: 1+0x10}
      - {series: 'gavel_endpoint_down{endpoint="short"}', values: 0+0x3 1 1 1 0}
    alert_rule_test:
      - alertname: GavelEndpointDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, endpoint: lasting}
            exp_annotations: {summary: Work waits for lasting. The workers' logs give the cause.}

  - name: an old task fires unless its queue is paused
    interval: 1m
    input_series:
      - {series: 'gavel_queue_oldest_age_seconds{queue="blue"}', values: 0+60x30}
      - {series: 'gavel_queue_paused{queue="blue"}', values: 0+0x30}
      - {series: 'gavel_queue_oldest_age_seconds{queue="red"}', values: 0+60x30}
      - {series: 'gavel_queue_paused{queue="red"}', values: 1+0x30}
    alert_rule_test:
      - {alertname: GavelQueueStalled, eval_time: 20m}
      - alertname: GavelQueueStalled
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical, queue: blue}
            exp_annotations: {summary: "A task in blue is over 15 minutes old. Check its workers, or add some."}

  - name: slow steps
    interval: 1m
    input_series:
      - {series: 'gavel_step_duration_seconds_bucket{role="judge",le="160"}', values: 0+94x30}
      - {series: 'gavel_step_duration_seconds_bucket{role="judge",le="320"}', values: 0+100x30}
      - {series: 'gavel_step_duration_seconds_bucket{role="judge",le="+Inf"}', values: 0+100x30}
      - {series: 'gavel_step_duration_seconds_bucket{role="red",le="160"}', values: 0+96x30}
      - {series: 'gavel_step_duration_seconds_bucket{role="red",le="320"}', values: 0+100x30}
      - {series: 'gavel_step_duration_seconds_bucket{role="red",le="+Inf"}', values: 0+100x30}
    alert_rule_test:
      - alertname: GavelStepsSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, role: judge}
            exp_annotations: {summary: Over 5% of judge's steps take more than 160 s.}

  - name: failures and holds are shares of each playbook's cases
    interval: 1m
    input_series:
      - {series: 'gavel_cases_settled_total{playbook="bad",status="decided"}', values: 0+63x70}
      - {series: 'gavel_cases_settled_total{playbook="bad",status="needs_review"}', values: 0+31x70}
      - {series: 'gavel_cases_settled_total{playbook="bad",status="failed"}', values: 0+6x70}
      - {series: 'gavel_cases_settled_total{playbook="good",status="decided"}', values: 0+67x70}
      - {series: 'gavel_cases_settled_total{playbook="good",status="needs_review"}', values: 0+29x70}
      - {series: 'gavel_cases_settled_total{playbook="good",status="failed"}', values: 0+4x70}
      - {series: 'gavel_cases_settled_total{playbook="quiet",status="needs_review"}', values: 0+0.2x70}
    alert_rule_test:
      - alertname: GavelCasesFailing
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, playbook: bad}
            exp_annotations: {summary: Over 5% of bad's cases fail. Their results give the cause.}
      - alertname: GavelHoldRateHigh
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, playbook: bad}
            exp_annotations: {summary: Over 30% of bad's cases are held. Look for a spent budget or a changed model.}

  - name: the archive
    interval: 1m
    input_series:
      - {series: 'gavel_archive_up{instance="a"}', values: 0x40}
      - {series: 'gavel_archive_up{instance="b"}', values: 1x19 0x20}
      - {series: gavel_events_bytes, values: 1000000000x9 2000000000x30}
    alert_rule_test:
      - {alertname: GavelArchiveDown, eval_time: 15m}
      - alertname: GavelArchiveDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No process can reach the archive's database. New cases wait for it.}
      - {alertname: GavelEventsPileUp, eval_time: 20m}
      - alertname: GavelEventsPileUp
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The event stream is over 1 GiB. Look for a consumer that nobody reads.}

  - name: a spent budget
    interval: 1m
    input_series:
      - {series: 'gavel_budget_waiting{playbook="dear"}', values: 0x9 40x30}
    alert_rule_test:
      - {alertname: GavelBudgetSpent, eval_time: 20m}
      - alertname: GavelBudgetSpent
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, playbook: dear}
            exp_annotations: {summary: Cases of dear wait for its daily budget.}

  - name: repeated calls
    interval: 1m
    input_series:
      - {series: gavel_model_calls_total, values: 0+100x140}
      - {series: gavel_model_repeated_calls_total, values: 0+0.9x59 54+1.2x80}
    alert_rule_test:
      - {alertname: GavelCallsRepeated, eval_time: 60m}
      - alertname: GavelCallsRepeated
        eval_time: 140m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Over 1% of model calls are paid for and not stored. Look for workers that lose NATS.}

  - name: spend adds up over processes and survives a restart
    interval: 1m
    input_series:
      - {series: 'gavel_model_cost_total{playbook="dear",instance="a"}', values: 0+0.5x60}
      - {series: 'gavel_model_cost_total{playbook="dear",instance="b"}', values: 0+0.5x30 0+0.5x29}
      - {series: 'gavel_model_cost_total{playbook="cheap",instance="a"}', values: 900+0.8x60}
    alert_rule_test:
      - alertname: GavelSpendHigh
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, playbook: dear}
            exp_annotations: {summary: dear spent over 50 in the last hour.}
