apiVersion: v1
kind: ConfigMap
metadata: {{- include "tangle.metadata" (dict "root" . "component" "sidecar") | nindent 2 }}
data:
  tangle.yaml: | {{- include "tangle.config" . | nindent 4 }}
