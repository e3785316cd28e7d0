{{/* The mistakes in which each value is right by itself. This file renders nothing. */}}
{{- $isFleet := gt (int .Values.replicaCount) 1 }}

{{- if and $isFleet (not .Values.collector.enabled) (not .Values.externalRouting) }}
{{- fail "A Service would spread a workflow's spans over the replicas, and none would see its cycle. Set collector.enabled, or externalRouting if a Collector of yours routes to the pods." }}
{{- end }}
{{- if and .Values.collector.enabled .Values.externalRouting }}
{{- fail "Set collector.enabled or externalRouting, not both." }}
{{- end }}

{{- range $key, $instead := dict
  "auth" "auth.existingSecret"
  "limits.memory" "memory"
  "storage.directory" "persistence"
  "admin.endpoint" "listenAddress"
  "receivers.otlp.protocols.grpc.endpoint" "listenAddress"
  "receivers.otlp.protocols.http.endpoint" "listenAddress"
}}
{{- if include "tangle.configured" (list $ $key) }}
{{- fail (printf "The chart sets config.%s. Use the value %s." $key $instead) }}
{{- end }}
{{- end }}

{{- $link := include "tangle.configured" (list . "admin.external_url") }}
{{- if and $isFleet $link (not (contains "${env:" $link)) }}
{{- fail "A detection is known to one replica alone, so config.admin.external_url must name it: put ${env:POD_NAME} in it." }}
{{- end }}

{{/* Below this the sidecar would raise its own bound past the container's. The figures are those of docs/limits.md. */}}
{{- $least := add 174 (mul 45 (max 1 (include "tangle.configured" (list . "detectors.workers") | atoi))) }}
{{- if lt (include "tangle.mebibytes" .Values.memory | atoi) (int $least) }}
{{- fail (printf "memory must be at least %dMi for this many detector threads." $least) }}
{{- end }}

{{- if and .Values.collector.enabled (include "tangle.configured" (list . "receivers.otlp.protocols.grpc.tls")) }}
{{- range list "exporters.load_balancing.protocol.otlp.tls" "exporters.otlp_grpc/any_replica.tls" }}
{{- $tls := $.Values.collector.config }}
{{- range splitList "." . }}{{ $tls = get $tls . | default dict }}{{ end }}
{{- /* The routing file says "insecure: true", which only these overrule. */}}
{{- if not (or (eq (toString $tls.insecure) "false") $tls.ca_file $tls.ca_pem) }}
{{- fail (printf "The sidecars take only TLS on gRPC, so give collector.config.%s a ca_file, or insecure: false." .) }}
{{- end }}
{{- end }}
{{- end }}

{{- if and .Values.prometheusRule.enabled (not .Values.serviceMonitor.enabled) }}
{{- fail "prometheusRule needs serviceMonitor.enabled, since its rules select the labels that it sets." }}
{{- end }}

{{- range list .Values .Values.collector }}
{{- if or (.resources.requests).memory (.resources.limits).memory }}
{{- fail "Set memory, or collector.memory, in place of the one in resources: the process is told its limit from it." }}
{{- end }}
{{- end }}
