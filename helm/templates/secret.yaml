{{- if not .Values.auth.existingSecret }}
{{- $installed := (lookup "v1" "Secret" .Release.Namespace (include "tangle.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata: {{- include "tangle.metadata" (dict "root" . "component" "sidecar") | nindent 2 }}
type: Opaque
data:
  {{- range list .Values.auth.tokenKey .Values.auth.adminTokenKey }}
  {{ quote . }}: {{ get $installed . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
