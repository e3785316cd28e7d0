# Every key is optional, and is shown with its default. What is commented out is an example.
# A value may hold ${env:NAME}, ${env:NAME:-default} or ${file:PATH}. See docs/configuration.md.
# Generated from src/config/schema.ts by "npm run example-config".

receivers:
  otlp:
    protocols:
      # OTLP/gRPC.
      grpc:
        # Turns TLS on. With client_ca_file, callers must show a certificate too.
        # tls:
        #   cert_file: tls.crt
        #   key_file: tls.key
        #   client_ca_file: ca.crt
        endpoint: 127.0.0.1:4317
      # OTLP/HTTP, in protobuf or JSON.
      http:
        # Turns TLS on. With client_ca_file, callers must show a certificate too.
        # tls:
        #   cert_file: tls.crt
        #   key_file: tls.key
        #   client_ca_file: ca.crt
        endpoint: 127.0.0.1:4318

# The web page, the REST API, /metrics and health checks.
admin:
  # Turns TLS on. With client_ca_file, callers must show a certificate too.
  # tls:
  #   cert_file: tls.crt
  #   key_file: tls.key
  #   client_ca_file: ca.crt
  endpoint: 127.0.0.1:8090
  # Where people reach the web page, for links. By default, the endpoint.
  # external_url: https://tangle.example.com
  # A trace's page in your backend.
  # trace_url: https://jaeger.example.com/trace/{trace_id}
  # With no token and no TLS, the names besides localhost under which a browser may use it.
  allowed_hosts: []

# Bearer tokens for senders and operators, or token_file and admin_token_file. See docs/access.md.
# auth:
#   token: ${env:TANGLE_TOKEN}
#   admin_token: ${env:TANGLE_ADMIN_TOKEN}

storage:
  # Detections, open waits and undelivered webhooks. One process uses it at a time.
  directory: ./tangle-data
  # How long detections are kept.
  max_age: 30d
  # Beyond this, the oldest detections go early.
  max_size: 1GiB

limits:
  # The resident memory of the whole process.
  memory: 512MiB
  # The largest request, after decompression.
  request: 64MiB
  # A workflow is forgotten after this much silence.
  workflow_idle: 1h

detectors:
  # Detector threads. auto is one less than the cores, from 1 to 4.
  workers: auto
  # How long a finding must stand before it is confirmed. Keep it above the longest delay of a span.
  grace: 10s
  deadlock:
    # How often changed workflows are scanned whole.
    scan_interval: 5s
    # A cycle's age when its clients are asked to prove it; a tenth of this within one process.
    settle: 500ms
    # Tools that block until another agent answers, and the argument that names it.
    wait_tools: []
    # wait_tools:
    #   - tool: wait_for_agent
    #     argument: agent
  livelock:
    # A step must be seen more often than this.
    min_repeats: 3
    # How many of a workflow's latest steps are compared.
    window: 50
  coordination_deadlock:
    # Laps before a handoff cycle is reported.
    min_laps: 1
  stall:
    # After this much silence, unfinished work is a stall and a loop is over.
    after: 10m

# For in-house spans: your name for an attribute, and ours.
attributes: {}
# attributes:
#   acme.agent: gen_ai.agent.name
#   acme.reply: gen_ai.output.messages

# The first rule that matches sets a severity (ignore, info, warning or critical), resolvers, or both.
rules: []
# rules:
#   - match:
#       type: livelock
#       agents:
#         - poller
#     severity: ignore
#   - match:
#       type: coordination_deadlock
#       environment: production
#       laps: 10
#     severity: warning
#   - match:
#       type: deadlock
#     resolvers:
#       - type: cancel_youngest

# Where detection spans go, over http/protobuf or grpc. With forward, all that we receive goes there too.
# exporters:
#   otlp:
#     endpoint: http://127.0.0.1:14318
#     protocol: http/protobuf
#     forward: true
#     compression: none
#     headers:
#       x-api-key: ${env:BACKEND_KEY}

# Tried in order for each detection at warning or above, until one succeeds. See docs/actions.md.
resolvers:
  - type: alert
# resolvers:
#   - type: tiebreaker
#   - type: escalate
#     url: https://example.com/hook
#     secret: ${env:WEBHOOK_SECRET}

log:
  level: info
