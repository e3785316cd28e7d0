# With the memory that 100,000 live workflows need.
receivers:
  otlp:
    protocols:
      grpc: { endpoint: "127.0.0.1:0" }
      http: { endpoint: "127.0.0.1:0" }
admin: { endpoint: "127.0.0.1:0" }
limits: { memory: 1GiB }
