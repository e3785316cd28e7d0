# promtool test rules deploy/prometheus/alerts.test.yaml
# Each check lists everything that fires, so a false alarm of any rule fails it.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a deadlock that is there at the very first scrape pages
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: process_start_time_seconds{job="tangle", instance="a"}
        values: -20x60
      - series: tangle_oldest_incident_age_seconds{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 10+60x5 0x30
      - series: tangle_detections_total{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 1x60
    promql_expr_test:
      - eval_time: 0m
        expr: &firing sum without (alertstate) (ALERTS{alertstate="firing"})
        exp_samples:
          - labels: '{alertname="TangleDetection", job="tangle", instance="a", type="deadlock", severity="info"}'
            value: 1
      - eval_time: 1m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleDetection", job="tangle", instance="a", type="deadlock", severity="info"}'
            value: 1
          - labels: '{alertname="TangleWorkflowStuck", job="tangle", instance="a", type="deadlock", severity="critical"}'
            value: 1
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleDetection", job="tangle", instance="a", type="deadlock", severity="info"}'
            value: 1
      - { eval_time: 10m, expr: *firing, exp_samples: [] }

  - name: one that a resolver breaks at once is noted, and pages nobody
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: process_start_time_seconds{job="tangle", instance="a"}
        values: -86400x60
      - series: tangle_oldest_incident_age_seconds{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 0 0 1 0x30
      - series: tangle_detections_total{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 0 0 1x30
    promql_expr_test:
      - { eval_time: 1m, expr: *firing, exp_samples: [] }
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleDetection", job="tangle", instance="a", type="deadlock", severity="info"}'
            value: 1
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleDetection", job="tangle", instance="a", type="deadlock", severity="info"}'
            value: 1
      - { eval_time: 13m, expr: *firing, exp_samples: [] }

  - name: a restart neither resolves an open deadlock nor notes it again
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x14 stale _ 1x20
      - series: up{job="tangle", instance="a"}
        values: 1x14 0 0 1x20
      - series: process_start_time_seconds{job="tangle", instance="a"}
        values: -86400x14 stale _ 1000x20
      - series: tangle_oldest_incident_age_seconds{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 10+60x14 stale _ 1030+60x20
      - series: tangle_detections_total{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 1x14 stale _ 0x20
    promql_expr_test:
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleWorkflowStuck", job="tangle", instance="a", type="deadlock", severity="critical"}'
            value: 1
      - eval_time: 17m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleWorkflowStuck", job="tangle", instance="a", type="deadlock", severity="critical"}'
            value: 1
      - eval_time: 25m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleWorkflowStuck", job="tangle", instance="a", type="deadlock", severity="critical"}'
            value: 1

  - name: a count that is the same after a restart is a new detection
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: process_start_time_seconds{job="tangle", instance="a"}
        values: -86400x14 890x20
      - series: tangle_detections_total{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 1x60
    promql_expr_test:
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleDetection", job="tangle", instance="a", type="deadlock", severity="info"}'
            value: 1

  - name: old counts, handoff cycles and ordinary evictions raise nothing
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: process_start_time_seconds{job="tangle", instance="a"}
        values: -86400x60
      - series: tangle_detections_total{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 7x60
      - series: tangle_detections_total{job="tangle", instance="a", type="coordination_deadlock", severity="info"}
        values: 0+50x60
      - series: tangle_evictions_total{job="tangle", instance="a", reason="ended"}
        values: 0+50x60
      - series: tangle_requests_total{job="tangle", instance="a", signal="traces", outcome="accepted"}
        values: 0+50x60
      - series: tangle_outbox_calls{job="tangle", instance="a"}
        values: 1x60
      - series: tangle_deliveries_total{job="tangle", instance="a", destination="webhook", result="retried"}
        values: 0x60
    promql_expr_test:
      - { eval_time: 0m, expr: *firing, exp_samples: [] }
      - { eval_time: 45m, expr: *firing, exp_samples: [] }

  - name: a sidecar that is down is reported, and neither a deleted pod nor a stranger is
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: tangle_build_info{job="tangle", instance="down", version="1"}
        values: 1 1 stale
      - series: up{job="tangle", instance="down"}
        values: 1 1 0x60
      - series: tangle_build_info{job="tangle", instance="deleted", version="1"}
        values: 1 1 stale
      - series: up{job="tangle", instance="deleted"}
        values: 1 1 stale
      - series: up{job="tangle", instance="stranger"}
        values: 0x60
      - series: process_start_time_seconds{job="tangle", instance="stranger"}
        values: 0+60x60
    promql_expr_test:
      - { eval_time: 6m, expr: *firing, exp_samples: [] }
      - eval_time: 7m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleDown", job="tangle", instance="down", severity="warning"}'
            value: 1

  - name: short detections that overlap page nobody
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: tangle_open_incidents{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 2x60
      - series: tangle_oldest_incident_age_seconds{job="tangle", instance="a", type="deadlock", severity="critical"}
        values: 45x60
    promql_expr_test:
      - { eval_time: 30m, expr: *firing, exp_samples: [] }

  - name: a replica that has never started is missed, until it does
    interval: 1m
    input_series:
      - series: tangle_expected_replicas{job="tangle"}
        values: 2x60
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: tangle_build_info{job="tangle", instance="b", version="1"}
        values: _x20 1x40
    promql_expr_test:
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleReplicaMissing", job="tangle", severity="warning"}'
            value: 1
      - { eval_time: 21m, expr: *firing, exp_samples: [] }

  - name: no sidecar at all
    interval: 1m
    input_series:
      - series: up{job="other", instance="b"}
        values: 1x60
    promql_expr_test:
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleAbsent", severity="warning"}'
            value: 1

  - name: a crash loop, but not three rollouts
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: process_start_time_seconds{job="tangle", instance="a"}
        values: 0 60 120 180x5 600x20
    promql_expr_test:
      - { eval_time: 8m, expr: *firing, exp_samples: [] }
      - eval_time: 9m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleRestarting", job="tangle", instance="a", severity="warning"}'
            value: 1

  - name: a crashed thread
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: tangle_shard_restarts_total{job="tangle", instance="a"}
        values: 0 0 1x60
    promql_expr_test:
      - { eval_time: 1m, expr: *firing, exp_samples: [] }
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleRestarting", job="tangle", instance="a", severity="warning"}'
            value: 1
      - { eval_time: 35m, expr: *firing, exp_samples: [] }

  - name: a full disk, but not a failed write
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: tangle_storage_writable{job="tangle", instance="a"}
        values: 1 0 1 0x10
    promql_expr_test:
      - { eval_time: 2m, expr: *firing, exp_samples: [] }
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleStorageFailing", job="tangle", instance="a", severity="critical"}'
            value: 1

  - name: lasting pressure, but not a burst
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: tangle_refusals_total{job="tangle", instance="a", reason="queue"}
        values: 0 900x19 901+1x30
      - series: tangle_evictions_total{job="tangle", instance="a", reason="active"}
        values: 0 900x19 901+1x30
      - series: tangle_requests_total{job="tangle", instance="a", signal="traces", outcome="unauthenticated"}
        values: 0 900x19 901+1x30
    promql_expr_test:
      - { eval_time: 5m, expr: *firing, exp_samples: [] }
      - { eval_time: 16m, expr: *firing, exp_samples: [] }
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleOverloaded", job="tangle", instance="a", severity="warning"}'
            value: 1
          - labels: '{alertname="TangleForgettingWorkflows", job="tangle", instance="a", severity="warning"}'
            value: 1
          - labels: '{alertname="TangleRejectingSenders", job="tangle", instance="a", signal="traces", outcome="unauthenticated", severity="warning"}'
            value: 1

  - name: a webhook that stays down, and is then given up
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: process_start_time_seconds{job="tangle", instance="a"}
        values: -86400x60
      - series: tangle_outbox_calls{job="tangle", instance="a"}
        values: 0 1x24 0x30
      - series: tangle_deliveries_total{job="tangle", instance="a", destination="webhook", result="retried"}
        values: 0 1x4 2x4 3x4 4x4 5x30
      - series: tangle_deliveries_total{job="tangle", instance="a", destination="webhook", result="failed"}
        values: 0x25 1x30
    promql_expr_test:
      - { eval_time: 10m, expr: *firing, exp_samples: [] }
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleWebhookFailing", job="tangle", instance="a", severity="warning"}'
            value: 1
      - eval_time: 27m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleWebhookLost", job="tangle", instance="a", severity="warning"}'
            value: 1

  - name: a call that is given up before the first scrape
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: process_start_time_seconds{job="tangle", instance="a"}
        values: -20x60
      - series: tangle_deliveries_total{job="tangle", instance="a", destination="webhook", result="failed"}
        values: 1x60
    promql_expr_test:
      - eval_time: 0m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleWebhookLost", job="tangle", instance="a", severity="warning"}'
            value: 1
      - { eval_time: 31m, expr: *firing, exp_samples: [] }

  - name: a blind spot that lasts
    interval: 1m
    input_series:
      - series: tangle_build_info{job="tangle", instance="a", version="1"}
        values: 1x60
      - series: tangle_blind_spots{job="tangle", instance="a", reason="no_content"}
        values: 1x60
    promql_expr_test:
      - { eval_time: 29m, expr: *firing, exp_samples: [] }
      - eval_time: 30m
        expr: *firing
        exp_samples:
          - labels: '{alertname="TangleBlindSpot", job="tangle", instance="a", reason="no_content", severity="info"}'
            value: 1
