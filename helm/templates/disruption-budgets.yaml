{{- if .Values.podDisruptionBudget.enabled }}
{{- $names := dict "sidecar" (include "tangle.name" .) }}
{{- if .Values.collector.enabled }}
{{- $_ := set $names "collector" (include "tangle.collectorName" .) }}
{{- end }}
{{- range $component, $name := $names }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "tangle.metadata" (dict "root" $ "component" $component "name" $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "tangle.selector" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
