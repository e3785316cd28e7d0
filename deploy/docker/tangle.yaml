# The image's configuration. To change more, mount a copy at /etc/tangle/tangle.yaml.
receivers:
  otlp:
    protocols:
      grpc: { endpoint: 0.0.0.0:4317 }
      http: { endpoint: 0.0.0.0:4318 }
admin:
  endpoint: 0.0.0.0:8090
  # A container's own name means nothing to the person who follows a link.
  external_url: ${env:TANGLE_EXTERNAL_URL:-http://127.0.0.1:8090}
auth:
  token: ${env:TANGLE_TOKEN}
  admin_token: ${env:TANGLE_ADMIN_TOKEN}
limits:
  memory: ${env:TANGLE_MEMORY:-512MiB}
