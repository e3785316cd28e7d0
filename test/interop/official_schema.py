"""Prints OpenTelemetry's own OTLP schema as JSON, to check proto/ against."""

import json

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as metrics
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces


def describe_field(field: FieldDescriptor) -> dict[str, object]:
    return {
        "name": field.json_name,
        "number": field.number,
        "type": FieldDescriptorProto.Type.DESCRIPTOR.values_by_number[field.type].name,
        "repeated": field.is_repeated,
        "message": field.message_type.full_name if field.message_type else None,
        "values": {value.name: value.number for value in field.enum_type.values}
        if field.enum_type
        else None,
    }


def collect(message: Descriptor, messages: dict[str, object]) -> str:
    if message.full_name not in messages:
        messages[message.full_name] = [describe_field(field) for field in message.fields]
        for field in message.fields:
            if field.message_type:
                collect(field.message_type, messages)
    return str(message.full_name)


if __name__ == "__main__":
    found: dict[str, object] = {}
    requests = {
        "traces": collect(traces.ExportTraceServiceRequest.DESCRIPTOR, found),
        "metrics": collect(metrics.ExportMetricsServiceRequest.DESCRIPTOR, found),
        "logs": collect(logs.ExportLogsServiceRequest.DESCRIPTOR, found),
    }
    print(json.dumps({"requests": requests, "messages": found}))
