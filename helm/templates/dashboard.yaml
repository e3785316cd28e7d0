{{- if .Values.dashboard.enabled }}
{{- $name := print (include "tangle.name" .) "-dashboard" }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tangle.metadata" (dict "root" . "component" "dashboard" "name" $name "labels" .Values.dashboard.labels) | nindent 2 }}
data:
  tangle.json: | {{- include "tangle.sharedFile" (list . "grafana/dashboard.json") | nindent 4 }}
{{- end }}
