# promtool test rules infra/prometheus/alerts.test.yml
# Each rule is quiet and then fires. Instances a and b report the same figures, which must raise one alert, not two.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: WorthitUnseen
    # One installation goes silent.
    interval: 1m
    input_series:
      - series: worthit_workers{namespace="live", queue="fast"}
        values: 1x10 stale
      - series: worthit_workers{namespace="staging", queue="fast"}
        values: 1x30
    alert_rule_test:
      - { alertname: WorthitUnseen, eval_time: 12m, exp_alerts: [] }
      - alertname: WorthitUnseen
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: live }
            exp_annotations:
              summary: "No process reports the installation's figures, so the other alerts are blind."
              runbook: docs/operating/monitoring.md#worthitunseen

  - name: WorthitUnseen
    # Nothing has ever reported.
    interval: 1m
    input_series: []
    alert_rule_test:
      - { alertname: WorthitUnseen, eval_time: 2m, exp_alerts: [] }
      - alertname: WorthitUnseen
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "No process reports the installation's figures, so the other alerts are blind."
              runbook: docs/operating/monitoring.md#worthitunseen

  - name: WorthitProcessDown
    # Only our own targets count.
    interval: 1m
    input_series:
      - series: worthit_dependency_up{job="pods", instance="a", dependency="redis"}
        values: 1x10 stale
      - series: up{job="pods", instance="a"}
        values: 1x10 0x20
      - series: up{job="pods", instance="other"}
        values: 0x30
    alert_rule_test:
      - { alertname: WorthitProcessDown, eval_time: 12m, exp_alerts: [] }
      - alertname: WorthitProcessDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, job: pods, instance: a }
            exp_annotations:
              summary: "a does not answer."
              runbook: docs/operating/monitoring.md#worthitprocessdown

  - name: WorthitDependencyDown
    # One process of two loses Redis.
    interval: 1m
    input_series:
      - series: worthit_dependency_up{dependency="redis", instance="a"}
        values: 1x10 0x20
      - series: worthit_dependency_up{dependency="redis", instance="b"}
        values: 1x30
    alert_rule_test:
      - { alertname: WorthitDependencyDown, eval_time: 11m, exp_alerts: [] }
      - alertname: WorthitDependencyDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, dependency: redis }
            exp_annotations:
              summary: "A process cannot reach redis."
              runbook: docs/operating/monitoring.md#worthitdependencydown

  - name: WorthitNoWorker
    # A restart passes, and an absence does not.
    interval: 1m
    input_series:
      - series: worthit_workers{queue="fast", instance="a"}
        values: 1 0 0 1x7 0x20
      - series: worthit_workers{queue="fast", instance="b"}
        values: 1 0 0 1x7 0x20
    alert_rule_test:
      - { alertname: WorthitNoWorker, eval_time: 2m, exp_alerts: [] }
      - alertname: WorthitNoWorker
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, queue: fast }
            exp_annotations:
              summary: "The fast queue has no worker."
              runbook: docs/operating/monitoring.md#worthitnoworker

  - name: WorthitEventsUnread
    interval: 1m
    input_series:
      - series: worthit_events_lag_seconds{instance="a"}
        values: 40x10 60+60x20
      - series: worthit_events_lag_seconds{instance="b"}
        values: 40x10 60+60x20
    alert_rule_test:
      - { alertname: WorthitEventsUnread, eval_time: 10m, exp_alerts: [] }
      - alertname: WorthitEventsUnread
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "Events are waiting on the stream, and ingest is not storing them."
              runbook: docs/operating/monitoring.md#worthiteventsunread

  - name: WorthitTriageSlow
    interval: 1m
    input_series:
      - series: worthit_queue_age_seconds{queue="fast", instance="a"}
        values: 40x10 60+60x20
      - series: worthit_queue_age_seconds{queue="fast", instance="b"}
        values: 40x10 60+60x20
    alert_rule_test:
      - { alertname: WorthitTriageSlow, eval_time: 10m, exp_alerts: [] }
      - alertname: WorthitTriageSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "Cases wait over a minute for triage, and a report of danger may be among them."
              runbook: docs/operating/monitoring.md#worthittriageslow

  - name: WorthitQueueSlow
    interval: 1m
    input_series:
      - series: worthit_queue_age_seconds{queue="expensive", instance="a"}
        values: 600x20 1000x20
      - series: worthit_queue_age_seconds{queue="expensive", instance="b"}
        values: 600x20 1000x20
    alert_rule_test:
      - { alertname: WorthitQueueSlow, eval_time: 20m, exp_alerts: [] }
      - alertname: WorthitQueueSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning, queue: expensive }
            exp_annotations:
              summary: "Runnable cases wait over 15 minutes on the expensive queue."
              runbook: docs/operating/monitoring.md#worthitqueueslow

  - name: WorthitBudgetNearlySpent
    # Not for the night's, nor for a limit of nothing.
    interval: 1m
    input_series:
      - series: worthit_budget_spent_usd{budget="expensive", span="day", instance="a"}
        values: 3x10 4.75x20
      - series: worthit_budget_spent_usd{budget="expensive", span="day", instance="b"}
        values: 3x10 4.75x20
      - series: worthit_budget_limit_usd{budget="expensive", span="day", instance="a"}
        values: 5x30
      - series: worthit_budget_limit_usd{budget="expensive", span="day", instance="b"}
        values: 5x30
      - series: worthit_budget_spent_usd{budget="nightly", span="day"}
        values: 2x30
      - series: worthit_budget_limit_usd{budget="nightly", span="day"}
        values: 2x30
      - series: worthit_budget_spent_usd{budget="fast", span="day"}
        values: 1x30
      - series: worthit_budget_limit_usd{budget="fast", span="day"}
        values: 0x30
    alert_rule_test:
      - { alertname: WorthitBudgetNearlySpent, eval_time: 10m, exp_alerts: [] }
      - alertname: WorthitBudgetNearlySpent
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, budget: expensive, span: day }
            exp_annotations:
              summary: "budgets.expensive.day is 95% spent."
              runbook: docs/operating/monitoring.md#worthitbudgetnearlyspent

  - name: WorthitProviderClosed
    # A change of reason does not start the wait again.
    interval: 1m
    input_series:
      - series: worthit_provider_closed{provider="claude", reason="rate_limited", instance="a"}
        values: 1x6 0x20
      - series: worthit_provider_closed{provider="claude", reason="rate_limited", instance="b"}
        values: 1x6 0x20
      - series: worthit_provider_closed{provider="claude", reason="failing", instance="a"}
        values: 0x6 1x20
      - series: worthit_provider_closed{provider="claude", reason="failing", instance="b"}
        values: 0x6 1x20
      - series: worthit_provider_closed{provider="jev", reason="paused"}
        values: 1x30
    alert_rule_test:
      - { alertname: WorthitProviderClosed, eval_time: 5m, exp_alerts: [] }
      - alertname: WorthitProviderClosed
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical, provider: claude }
            exp_annotations:
              summary: "The provider claude is closed."
              runbook: docs/operating/monitoring.md#worthitproviderclosed

  - name: WorthitProviderPaused
    interval: 1m
    input_series:
      - series: worthit_provider_closed{provider="jev", reason="paused", instance="a"}
        values: 1x300
      - series: worthit_provider_closed{provider="jev", reason="paused", instance="b"}
        values: 1x300
    alert_rule_test:
      - { alertname: WorthitProviderPaused, eval_time: 3h, exp_alerts: [] }
      - alertname: WorthitProviderPaused
        eval_time: 5h
        exp_alerts:
          - exp_labels: { severity: warning, provider: jev }
            exp_annotations:
              summary: "The provider jev has been paused for hours."
              runbook: docs/operating/monitoring.md#worthitproviderpaused

  - name: WorthitProviderErrors
    # Refusals, and a rare call that fails, do not count.
    interval: 1m
    input_series:
      - series: worthit_provider_calls_total{provider="claude", result="answered", instance="a"}
        values: 0+10x70
      - series: worthit_provider_calls_total{provider="claude", result="answered", instance="b"}
        values: 0+10x70
      - series: worthit_provider_calls_total{provider="claude", result="unavailable", instance="a"}
        values: 0+1x30 40+10x40
      - series: worthit_provider_calls_total{provider="claude", result="unavailable", instance="b"}
        values: 0+1x30 40+10x40
      - series: worthit_provider_calls_total{provider="claude", result="refused"}
        values: 0+10x70
      - series: worthit_provider_calls_total{provider="jev", result="unavailable"}
        values: 0+0.1x70
    alert_rule_test:
      - { alertname: WorthitProviderErrors, eval_time: 30m, exp_alerts: [] }
      - alertname: WorthitProviderErrors
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning, provider: claude }
            exp_annotations:
              summary: "Over a fifth of the calls to claude fail."
              runbook: docs/operating/monitoring.md#worthitprovidererrors

  - name: WorthitProviderSlow
    # Ten seconds is slow for Jev only.
    interval: 1m
    input_series:
      - series: worthit_provider_call_duration_seconds_bucket{provider="jev", le="5"}
        values: 0+10x30 300x40
      - series: worthit_provider_call_duration_seconds_bucket{provider="jev", le="10"}
        values: 0+10x70
      - series: worthit_provider_call_duration_seconds_bucket{provider="jev", le="+Inf"}
        values: 0+10x70
      - series: worthit_provider_call_duration_seconds_bucket{provider="claude", le="5"}
        values: 0x70
      - series: worthit_provider_call_duration_seconds_bucket{provider="claude", le="10"}
        values: 0+10x70
      - series: worthit_provider_call_duration_seconds_bucket{provider="claude", le="+Inf"}
        values: 0+10x70
    alert_rule_test:
      - { alertname: WorthitProviderSlow, eval_time: 30m, exp_alerts: [] }
      - alertname: WorthitProviderSlow
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning, provider: jev }
            exp_annotations:
              summary: "Calls to jev are nearing their time-out."
              runbook: docs/operating/monitoring.md#worthitproviderslow

  - name: WorthitProviderSlow
    # Over two minutes is slow for Claude.
    interval: 1m
    input_series:
      - series: worthit_provider_call_duration_seconds_bucket{provider="claude", le="120"}
        values: 0+10x30 300x40
      - series: worthit_provider_call_duration_seconds_bucket{provider="claude", le="300"}
        values: 0+10x70
      - series: worthit_provider_call_duration_seconds_bucket{provider="claude", le="+Inf"}
        values: 0+10x70
    alert_rule_test:
      - { alertname: WorthitProviderSlow, eval_time: 30m, exp_alerts: [] }
      - alertname: WorthitProviderSlow
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning, provider: claude }
            exp_annotations:
              summary: "Calls to claude are nearing their time-out."
              runbook: docs/operating/monitoring.md#worthitproviderslow

  - name: WorthitInboxStale
    interval: 1m
    input_series:
      - series: worthit_inbox_age_seconds{instance="a"}
        values: 85800+60x30
      - series: worthit_inbox_age_seconds{instance="b"}
        values: 85800+60x30
    alert_rule_test:
      - { alertname: WorthitInboxStale, eval_time: 10m, exp_alerts: [] }
      - alertname: WorthitInboxStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "A case has waited over a day for a person."
              runbook: docs/operating/monitoring.md#worthitinboxstale

  - name: WorthitFaults
    interval: 1m
    input_series:
      - series: worthit_inbox_cases{kind="fault", instance="a"}
        values: 0x20 3x20
      - series: worthit_inbox_cases{kind="fault", instance="b"}
        values: 0x20 3x20
      - series: worthit_inbox_cases{kind="decision", instance="a"}
        values: 9x40
      - series: worthit_inbox_cases{kind="decision", instance="b"}
        values: 9x40
    alert_rule_test:
      - { alertname: WorthitFaults, eval_time: 20m, exp_alerts: [] }
      - alertname: WorthitFaults
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "Cases in the inbox with a fault: 3."
              runbook: docs/operating/monitoring.md#worthitfaults

  - name: WorthitOutboxLagging
    interval: 1m
    input_series:
      - series: worthit_outbox_lag_seconds{destination="webhook", instance="a"}
        values: 200x10 300+60x20
      - series: worthit_outbox_lag_seconds{destination="webhook", instance="b"}
        values: 200x10 300+60x20
    alert_rule_test:
      - { alertname: WorthitOutboxLagging, eval_time: 10m, exp_alerts: [] }
      - alertname: WorthitOutboxLagging
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, destination: webhook }
            exp_annotations:
              summary: "Outcomes are not reaching the destination webhook."
              runbook: docs/operating/monitoring.md#worthitoutboxlagging

  - name: WorthitNightLate
    interval: 1m
    input_series:
      - series: worthit_night_overdue_seconds{instance="a"}
        values: 21000+60x30
      - series: worthit_night_overdue_seconds{instance="b"}
        values: 21000+60x30
    alert_rule_test:
      - { alertname: WorthitNightLate, eval_time: 10m, exp_alerts: [] }
      - alertname: WorthitNightLate
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: "The night was due over six hours ago, and has not ended."
              runbook: docs/operating/monitoring.md#worthitnightlate
