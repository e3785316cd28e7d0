# The defaults, on free ports, passing every span on.
receivers:
  otlp:
    protocols:
      grpc: { endpoint: "127.0.0.1:0" }
      http: { endpoint: "127.0.0.1:0" }
admin: { endpoint: "127.0.0.1:0" }
exporters:
  otlp: { endpoint: "${env:BACKEND}", forward: true }
