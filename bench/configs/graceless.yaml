# Confirms at once, which fills a store quickly.
receivers:
  otlp:
    protocols:
      grpc: { endpoint: "127.0.0.1:0" }
      http: { endpoint: "127.0.0.1:0" }
admin: { endpoint: "127.0.0.1:0" }
detectors: { grace: 0s }
