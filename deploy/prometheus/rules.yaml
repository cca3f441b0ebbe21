# Every process reports the same queues and store, so those are combined with max or min, never sum.
groups:
  - name: gavel
    rules:
      # What KEDA scales on. More pods cannot help a paused queue.
      - record: queue:gavel_backlog:max
        expr: max by (queue) ((gavel_queue_waiting + gavel_queue_taken) * (1 - gavel_queue_paused))

      - alert: GavelDown
        expr: absent(gavel_build_info)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: No Gavel process answers scrapes.}

      - alert: GavelStoreUnreachable
        expr: max(gavel_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No process can read JetStream. Check that two NATS nodes are up.}

      - alert: GavelArchiveDown
        expr: max(gavel_archive_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No process can reach the archive's database. New cases wait for it.}

      - alert: GavelEventsPileUp
        expr: max(gavel_events_bytes) > 2^30
        for: 15m
        labels: {severity: warning}
        annotations: {summary: The event stream is over 1 GiB. Look for a consumer that nobody reads.}

      - alert: GavelStoreNearlyFull
        expr: min(gavel_store_free_bytes) < 2^30
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Under 1 GiB is left for new cases. Raise the storage limits.}

      - alert: GavelEndpointDown
        expr: max by (endpoint) (gavel_endpoint_down) == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Work waits for {{ $labels.endpoint }}. The workers' logs give the cause."}

      - alert: GavelQueueStalled
        expr: max by (queue) (gavel_queue_oldest_age_seconds * (1 - gavel_queue_paused)) > 900
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "A task in {{ $labels.queue }} is over 15 minutes old. Check its workers, or add some."}

      - alert: GavelQueueLeftPaused
        expr: max by (queue) (gavel_queue_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.queue }} has been paused for an hour."}

      - alert: GavelBudgetSpent
        expr: max by (playbook) (gavel_budget_waiting) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Cases of {{ $labels.playbook }} wait for its daily budget."}

      - alert: GavelStepsSlow
        expr: histogram_quantile(0.95, sum by (role, le) (rate(gavel_step_duration_seconds_bucket[15m]))) > 160
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over 5% of {{ $labels.role }}'s steps take more than 160 s."}

      - alert: GavelCasesFailing
        expr: |
          sum by (playbook) (increase(gavel_cases_settled_total{status="failed"}[30m]))
            > 0.05 * sum by (playbook) (increase(gavel_cases_settled_total[30m]))
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Over 5% of {{ $labels.playbook }}'s cases fail. Their results give the cause."}

      - alert: GavelHoldRateHigh
        expr: |
          sum by (playbook) (increase(gavel_cases_settled_total{status="needs_review"}[1h]))
            > 0.3 * (sum by (playbook) (increase(gavel_cases_settled_total[1h])) >= 20)
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over 30% of {{ $labels.playbook }}'s cases are held. Look for a spent budget or a changed model."}

      - alert: GavelCallsRepeated
        expr: |
          sum(increase(gavel_model_repeated_calls_total[1h]))
            > 0.01 * (sum(increase(gavel_model_calls_total[1h])) >= 200)
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Over 1% of model calls are paid for and not stored. Look for workers that lose NATS.}

      - alert: GavelSpendHigh
        expr: sum by (playbook) (increase(gavel_model_cost_total[1h])) > 50
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.playbook }} spent over 50 in the last hour."}
