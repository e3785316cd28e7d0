# Routes by tangle.workflow.id, and by trace where there is none. It goes on top of the other file:
#
#   otelcol-contrib --config route-by-trace.yaml --config route-by-workflow.yaml
#
# The Collector does not remember which trace had which id, and of one trace's spans in a batch it reads only
# the first. So a trace in which only some of the agents' spans have the id is torn in two: see docs/replicas.md.

processors:
  transform/route:
    # Of these statements, the last that applies decides.
    trace_statements:
      - set(span.attributes["tangle.route"], span.trace_id.string)
      - set(span.attributes["tangle.route"], span.attributes["tangle.workflow.id"]) where span.attributes["tangle.workflow.id"] != nil
      - set(span.attributes["tangle.route"], resource.attributes["tangle.route"]) where resource.attributes["tangle.route"] != nil
    log_statements:
      - set(log.attributes["tangle.route"], log.trace_id.string)
      - set(log.attributes["tangle.route"], UUID()) where log.trace_id == TraceID(0x00000000000000000000000000000000)
      - set(log.attributes["tangle.route"], log.attributes["tangle.workflow.id"]) where log.attributes["tangle.workflow.id"] != nil
      - set(log.attributes["tangle.route"], resource.attributes["tangle.route"]) where resource.attributes["tangle.route"] != nil
