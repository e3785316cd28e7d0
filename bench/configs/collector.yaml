# A Collector that receives and discards, with none of its own telemetry to pay for.
receivers:
  otlp:
    protocols:
      grpc: { endpoint: "${env:GRPC_ENDPOINT}", max_recv_msg_size_mib: 64 }
      http: { endpoint: "${env:HTTP_ENDPOINT}" }
exporters:
  nop:
service:
  telemetry:
    metrics: { level: none }
    logs: { output_paths: [stdout] }
  pipelines:
    traces: { receivers: [otlp], exporters: [nop] }
