# One sidecar beside the backend that you have. Copy the parts named "tangle" into your own Collector's file,
# and leave forwarding off in the sidecar.
#
#   TANGLE_ADDRESS    the sidecar's OTLP/gRPC address, such as tangle:4317
#   TANGLE_TOKEN      its auth.token
#   BACKEND_ENDPOINT  your backend's OTLP/HTTP URL

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:COLLECTOR_GRPC:-127.0.0.1:4317}
      http:
        endpoint: ${env:COLLECTOR_HTTP:-127.0.0.1:4318}

exporters:
  otlp_http/backend:
    endpoint: ${env:BACKEND_ENDPOINT}

  otlp_grpc/tangle:
    endpoint: ${env:TANGLE_ADDRESS}
    tls:
      insecure: true
    headers:
      authorization: Bearer ${env:TANGLE_TOKEN}
    # After a restart the sidecar waits 30 s for its backlog. The default pause between tries can be longer.
    retry_on_failure:
      initial_interval: 500ms
      max_interval: 2s
    # The default is 1,000 requests, and a client sends one for almost every event.
    sending_queue:
      sizer: bytes
      queue_size: 67108864

service:
  pipelines:
    # Your sampling, filtering and redaction belong in this pipeline.
    traces:
      receivers: [otlp]
      exporters: [otlp_http/backend]

    # None of them belongs here: a dropped release looks like a deadlock, and loops are found by content.
    traces/tangle:
      receivers: [otlp]
      exporters: [otlp_grpc/tangle]
    # Some frameworks put their content in log records.
    logs/tangle:
      receivers: [otlp]
      exporters: [otlp_grpc/tangle]
    # They show that a silent process is alive, which makes its stall a warning.
    metrics/tangle:
      receivers: [otlp]
      exporters: [otlp_grpc/tangle]
