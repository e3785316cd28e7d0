{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tangle.metadata" (dict "root" . "component" "sidecar") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "tangle.selector" (list . "sidecar") | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{ port: 4317 }]
      from:
        {{- if .Values.collector.enabled }}
        - podSelector:
            matchLabels: {{- include "tangle.selector" (list . "collector") | nindent 14 }}
        {{- else }}
        {{- toYaml $policy.senders | nindent 8 }}
        {{- end }}
    # Behind the routing tier too, since clients open their action streams to each replica.
    - ports: [{ port: 4318 }]
      from: {{- toYaml $policy.senders | nindent 8 }}
    {{- /* A rule with no peers would let everyone in. */}}
    {{- with $policy.operators }}
    - ports: [{ port: 8090 }]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- with $policy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if .Values.collector.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tangle.metadata" (dict "root" . "component" "collector" "name" (include "tangle.collectorName" .)) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "tangle.selector" (list . "collector") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 4317 }, { port: 4318 }]
      from: {{- toYaml $policy.senders | nindent 8 }}
{{- end }}
{{- end }}
