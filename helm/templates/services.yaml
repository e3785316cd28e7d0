apiVersion: v1
kind: Service
metadata: {{- include "tangle.metadata" (dict "root" . "component" "replicas" "name" (include "tangle.headlessName" .)) | nindent 2 }}
spec:
  clusterIP: None
  # A restarting replica gets its name back before it is ready, so that a resolver has less time to cache its absence.
  publishNotReadyAddresses: true
  selector: {{- include "tangle.selector" (list . "sidecar") | nindent 4 }}
  ports: {{- include "tangle.sidecarPorts" . | nindent 4 }}
{{- if not .Values.externalRouting }}
{{- $component := ternary "collector" "sidecar" .Values.collector.enabled }}
---
# Applications keep this one address when the routing tier is added.
apiVersion: v1
kind: Service
metadata:
  {{- include "tangle.metadata" (dict "root" . "component" $component) | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "tangle.selector" (list . $component) | nindent 4 }}
    {{- if not .Values.collector.enabled }}
    # So that not even "kubectl scale" can spread a workflow's spans over two replicas.
    statefulset.kubernetes.io/pod-name: {{ include "tangle.name" . }}-0
    {{- end }}
  ports:
    {{- if .Values.collector.enabled }}
    - { name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc }
    - { name: otlp-http, port: 4318, targetPort: otlp-http, appProtocol: http }
    {{- else if eq .Values.service.type "ClusterIP" }}
    {{- include "tangle.sidecarPorts" . | nindent 4 }}
    {{- else }}
    {{- /* Letting senders in from outside must not publish /metrics, which takes no token. */}}
    {{- include "tangle.otlpPorts" . | nindent 4 }}
    {{- end }}
{{- end }}
