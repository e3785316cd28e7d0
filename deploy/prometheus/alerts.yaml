# Each selector matches any job, so the rules need no change. The chart narrows that matcher to its release.
groups:
  - name: tangle-workflows
    rules:
      # It has the detection's own severity. The minute lets resolvers try first, and is one detection's age,
      # since short ones can overlap for ever. last_over_time keeps a restart from resolving the alert and paging again.
      - alert: TangleWorkflowStuck
        expr: last_over_time(tangle_oldest_incident_age_seconds{job=~".+"}[5m]) >= 60
        annotations:
          summary: "Unresolved {{ $labels.type }} on {{ $labels.instance }} for {{ $value | humanizeDuration }}"
          description: That replica's web page names the agents, and can cancel them or dismiss a run that is gone.

      # For those that end too soon for the rule above. increase() cannot see what was counted before a
      # process's first scrape, so in a young process any count is new.
      - alert: TangleDetection
        expr: |
          sum without (severity) (
            increase(tangle_detections_total{job=~".+", severity!="info"}[10m]) > 0
            or (
              tangle_detections_total{job=~".+", severity!="info"} > 0
              and ignoring (type, severity) time() - process_start_time_seconds{job=~".+"} < 600
            )
          )
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.instance }} confirmed a {{ $labels.type }} in the last ten minutes"
          description: It may be over by now. That replica's web page shows how often it has happened.

      - alert: TangleBlindSpot
        expr: tangle_blind_spots{job=~".+"} > 0
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.instance }} cannot fully see some agents: {{ $labels.reason }}"
          description: Its web page and its log name the service and the remedy.

  - name: tangle-health
    rules:
      # A job may have other targets, so a sidecar is known by having been one. A pod that is gone has no "up".
      - alert: TangleDown
        expr: up{job=~".+"} == 0 and ignoring (version) last_over_time(tangle_build_info{job=~".+"}[1d])
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Its workflows are not being watched, and with forwarding their spans do not reach the backend.

      # Prometheus cannot know of a pod that has never had an address, so a recording rule must say how many
      # there should be. The chart has one.
      - alert: TangleReplicaMissing
        expr: tangle_expected_replicas{job=~".+"} - on (job) count by (job) (tangle_build_info{job=~".+"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} lacks {{ $value }} of its replicas"
          description: The workflows that are routed to them are not being watched. Look for a pod that is Pending.

      - alert: TangleAbsent
        expr: absent(tangle_build_info{job=~".+"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: No sidecar is being scraped
          description: Stuck workflows raise no alert. Check the pods, the scrape configuration and network policies.

      - alert: TangleRestarting
        expr: |
          (
            changes(process_start_time_seconds{job=~".+"}[30m]) > 3
            and ignoring (version) last_over_time(tangle_build_info{job=~".+"}[30m])
          )
          or increase(tangle_shard_restarts_total{job=~".+"}[30m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps restarting, or a detector thread has crashed"
          description: A crash loses the loops that were not yet confirmed. Read its log, and look for OOM kills.

      - alert: TangleStorageFailing
        expr: tangle_storage_writable{job=~".+"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot write to its storage"
          description: It detects nothing until it can. Make room on the volume, and it goes on by itself.

      # In this and the next two, "for" is longer than the window, so that one burst is not enough.
      - alert: TangleOverloaded
        expr: |
          sum without (reason) (rate(tangle_refusals_total{job=~".+", reason=~"queue|memory"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps refusing spans, or passing them on unexamined"
          description: Give it more memory or CPU, or add replicas behind the routing tier.

      - alert: TangleForgettingWorkflows
        expr: sum without (reason) (rate(tangle_evictions_total{job=~".+", reason!~"ended|idle"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps forgetting running workflows for lack of memory"
          description: Their loops and deadlocks can be missed. Raise limits.memory.

      - alert: TangleRejectingSenders
        expr: |
          rate(tangle_requests_total{job=~".+", outcome=~"unauthenticated|invalid|too_large|unsupported"}[5m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps rejecting {{ $labels.signal }} as {{ $labels.outcome }}"
          description: Senders do not retry these. Check their token, their protocol and limits.request.

      - alert: TangleWebhookLost
        expr: |
          sum without (destination, result) (
            increase(tangle_deliveries_total{job=~".+", destination="webhook", result=~"failed|overflowed"}[30m]) > 0
            or (
              tangle_deliveries_total{job=~".+", destination="webhook", result=~"failed|overflowed"} > 0
              and ignoring (destination, result) time() - process_start_time_seconds{job=~".+"} < 1800
            )
          )
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} gave up on a webhook call"
          description: Someone was not told of a detection. The log has the reason.

      # The pause between two tries grows to five minutes.
      - alert: TangleWebhookFailing
        expr: |
          tangle_outbox_calls{job=~".+"} > 0
          and ignoring (destination, result)
          increase(tangle_deliveries_total{job=~".+", destination="webhook", result="retried"}[10m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach a webhook"
          description: The calls are kept and retried. The log has the reason.
