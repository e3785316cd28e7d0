# The routing tier in front of several sidecars, for the Collector's contrib distribution, v0.165.0.
# docs/replicas.md says which runs it keeps together. Any number of Collectors can share one list of replicas.
#
#   TANGLE_REPLICAS   each replica's OTLP/gRPC address, in JSON: ["tangle-0.tangle:4317", "tangle-1.tangle:4317"]
#   TANGLE_SERVICE    one name for all their addresses, such as a headless service: tangle:4317
#   TANGLE_TOKEN      their auth.token, which senders must show here too

extensions:
  health_check:
    endpoint: ${env:COLLECTOR_HEALTH:-0.0.0.0:13133}
  # Without it, whoever can reach this tier would be sending with our token.
  bearertokenauth:
    token: ${env:TANGLE_TOKEN}

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:COLLECTOR_GRPC:-0.0.0.0:4317}
        # A batch of prompts can pass the default of 4 MiB, and would be refused for good.
        max_recv_msg_size_mib: 32
        auth:
          authenticator: bearertokenauth
      http:
        endpoint: ${env:COLLECTOR_HTTP:-0.0.0.0:4318}
        max_request_body_size: 33554432
        auth:
          authenticator: bearertokenauth

processors:
  # The percentages are of the container's memory limit. Give it 512 MiB or more.
  memory_limiter:
    check_interval: 1s
    limit_percentage: 80
    spike_limit_percentage: 15

  # "routing_key: traceID" hashes a span's id as bytes and a log record's as text, which parts a model call from
  # its content. So both get one attribute. All that lacked it would go to a single replica.
  transform/route:
    error_mode: ignore
    trace_statements:
      - set(span.attributes["tangle.route"], span.trace_id.string)
      - set(span.attributes["tangle.route"], resource.attributes["tangle.route"]) where resource.attributes["tangle.route"] != nil
    log_statements:
      - set(log.attributes["tangle.route"], log.trace_id.string)
      # One that is in no trace only shows that its process is alive, which any replica may need to know.
      - set(log.attributes["tangle.route"], UUID()) where log.trace_id == TraceID(0x00000000000000000000000000000000)
      - set(log.attributes["tangle.route"], resource.attributes["tangle.route"]) where resource.attributes["tangle.route"] != nil

  # A replica that sees this change knows that runs may have left it, and does not take them for stuck.
  transform/replicas:
    trace_statements: &name-the-list
      - set(resource.attributes["tangle.replicas"], SHA256(Concat(${env:TANGLE_REPLICAS}, " ")))
    log_statements: *name-the-list
    metric_statements: *name-the-list

exporters:
  load_balancing:
    routing_key: attributes
    routing_attributes: [tangle.route]
    # Keys are hashed onto these very strings, so use a StatefulSet's pod names. The dns and k8s resolvers drop
    # a replica while it restarts, and dns brings it back under a new address: either moves runs in mid-flight.
    # A change to the list moves runs too, so no autoscaler may set the number of replicas.
    resolver:
      static:
        hostnames: ${env:TANGLE_REPLICAS}
    # The queue and retries are under "protocol", where each replica has its own. One that is down then holds
    # up no other, and gets its spans when it is back. One level up, they would be shared by all.
    protocol:
      otlp:
        tls:
          insecure: true
        headers:
          authorization: Bearer ${env:TANGLE_TOKEN}
        # A node that dies closes no connection.
        keepalive:
          time: 10s
          timeout: 5s
        retry_on_failure:
          # After a restart a sidecar waits 30 s for its backlog. The default pause between tries can be longer.
          initial_interval: 500ms
          max_interval: 2s
          # Never give up: a lost release looks like a deadlock.
          max_elapsed_time: 0s
        # The default is 1,000 requests, and a client sends one for almost every event. It is in memory, so do
        # not restart this tier while a replica is down.
        sending_queue:
          sizer: bytes
          queue_size: 67108864

  # Metrics belong to no run. They show that a silent process is alive, so they go to each address in turn.
  otlp_grpc/any_replica:
    endpoint: ${env:TANGLE_SERVICE}
    balancer_name: round_robin
    tls:
      insecure: true
    headers:
      authorization: Bearer ${env:TANGLE_TOKEN}

service:
  extensions: [health_check, bearertokenauth]
  # There is no batching, since its delay would be added to that of every cancel.
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, transform/route, transform/replicas]
      exporters: [load_balancing]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, transform/route, transform/replicas]
      exporters: [load_balancing]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter, transform/replicas]
      exporters: [otlp_grpc/any_replica]
