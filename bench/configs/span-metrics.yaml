# Laid over collector.yaml: it keeps a count and a histogram for each kind of span.
connectors:
  span_metrics:
service:
  pipelines:
    traces: { exporters: [span_metrics] }
    metrics: { receivers: [span_metrics], exporters: [nop] }
