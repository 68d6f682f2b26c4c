# Every process reports the installation's gauges, so rules take their max and never their sum. Only a worker's own
# counters are summed. The label "namespace", where there is one, keeps two installations apart.
groups:
  - name: worthit
    rules:
      # The first half notices one installation of several; the second, one that has never reported.
      - alert: WorthitUnseen
        expr: |
          (
            count by (namespace) (last_over_time(worthit_workers[1d]))
            unless count by (namespace) (worthit_workers)
          ) or absent(last_over_time(worthit_workers[1d]))
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No process reports the installation's figures, so the other alerts are blind."
          runbook: docs/operating/monitoring.md#worthitunseen

      - alert: WorthitProcessDown
        expr: up == 0 and on (job, instance) last_over_time(worthit_dependency_up[1d])
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          runbook: docs/operating/monitoring.md#worthitprocessdown

      - alert: WorthitDependencyDown
        expr: min by (namespace, dependency) (worthit_dependency_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "A process cannot reach {{ $labels.dependency }}."
          runbook: docs/operating/monitoring.md#worthitdependencydown

      - alert: WorthitNoWorker
        expr: max by (namespace, queue) (worthit_workers) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "The {{ $labels.queue }} queue has no worker."
          runbook: docs/operating/monitoring.md#worthitnoworker

      - alert: WorthitEventsUnread
        expr: max by (namespace) (worthit_events_lag_seconds) > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Events are waiting on the stream, and ingest is not storing them."
          runbook: docs/operating/monitoring.md#worthiteventsunread

      - alert: WorthitTriageSlow
        expr: max by (namespace) (worthit_queue_age_seconds{queue="fast"}) > 60
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "Cases wait over a minute for triage, and a report of danger may be among them."
          runbook: docs/operating/monitoring.md#worthittriageslow

      - alert: WorthitQueueSlow
        expr: max by (namespace, queue) (worthit_queue_age_seconds{queue!="fast"}) > 900
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Runnable cases wait over 15 minutes on the {{ $labels.queue }} queue."
          runbook: docs/operating/monitoring.md#worthitqueueslow

      # The night is meant to use up its budget.
      - alert: WorthitBudgetNearlySpent
        expr: |
          max by (namespace, budget, span) (worthit_budget_spent_usd)
            / (max by (namespace, budget, span) (worthit_budget_limit_usd{budget!="nightly"}) > 0) >= 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "budgets.{{ $labels.budget }}.{{ $labels.span }} is {{ $value | humanizePercentage }} spent."
          runbook: docs/operating/monitoring.md#worthitbudgetnearlyspent

      - alert: WorthitProviderClosed
        expr: max by (namespace, provider) (worthit_provider_closed{reason!="paused"}) == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "The provider {{ $labels.provider }} is closed."
          runbook: docs/operating/monitoring.md#worthitproviderclosed

      - alert: WorthitProviderPaused
        expr: max by (namespace, provider) (worthit_provider_closed{reason="paused"}) == 1
        for: 4h
        labels: { severity: warning }
        annotations:
          summary: "The provider {{ $labels.provider }} has been paused for hours."
          runbook: docs/operating/monitoring.md#worthitproviderpaused

      - alert: WorthitProviderErrors
        expr: |
          sum by (namespace, provider) (increase(worthit_provider_calls_total{result!~"answered|refused"}[15m])) >= 5
          and
          sum by (namespace, provider) (increase(worthit_provider_calls_total{result!~"answered|refused"}[15m]))
            / sum by (namespace, provider) (increase(worthit_provider_calls_total[15m])) > 0.2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over a fifth of the calls to {{ $labels.provider }} fail."
          runbook: docs/operating/monitoring.md#worthitprovidererrors

      - alert: WorthitProviderSlow
        expr: |
          histogram_quantile(0.9, sum by (namespace, provider, le) (
            rate(worthit_provider_call_duration_seconds_bucket{provider="jev"}[15m]))) > 5
          or
          histogram_quantile(0.9, sum by (namespace, provider, le) (
            rate(worthit_provider_call_duration_seconds_bucket{provider="claude"}[15m]))) > 120
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Calls to {{ $labels.provider }} are nearing their time-out."
          runbook: docs/operating/monitoring.md#worthitproviderslow

      - alert: WorthitInboxStale
        expr: max by (namespace) (worthit_inbox_age_seconds) > 86400
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A case has waited over a day for a person."
          runbook: docs/operating/monitoring.md#worthitinboxstale

      - alert: WorthitFaults
        expr: max by (namespace) (worthit_inbox_cases{kind="fault"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Cases in the inbox with a fault: {{ $value }}."
          runbook: docs/operating/monitoring.md#worthitfaults

      - alert: WorthitOutboxLagging
        expr: max by (namespace, destination) (worthit_outbox_lag_seconds) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Outcomes are not reaching the destination {{ $labels.destination }}."
          runbook: docs/operating/monitoring.md#worthitoutboxlagging

      - alert: WorthitNightLate
        expr: max by (namespace) (worthit_night_overdue_seconds) > 21600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The night was due over six hours ago, and has not ended."
          runbook: docs/operating/monitoring.md#worthitnightlate
