{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "tangle.metadata" (dict "root" . "component" "sidecar" "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  # The headless Service alone, or a replica would be scraped twice.
  selector:
    matchLabels: {{- include "tangle.selector" (list . "replicas") | nindent 6 }}
  endpoints:
    - port: admin
      scheme: {{ include "tangle.adminScheme" . }}
      interval: {{ .Values.serviceMonitor.interval }}
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig: {{- toYaml . | nindent 8 }}
      {{- end }}
      relabelings:
        - { action: replace, targetLabel: job, replacement: {{ include "tangle.job" . | quote }} }
        # A pod's address changes with each restart, which would make a new alert of an old one.
        - { action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name] }
{{- end }}
