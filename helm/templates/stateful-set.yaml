{{- $tier := dict "root" . "component" "sidecar" "values" .Values
  "config" (include "tangle.config" .)
  "mebibytes" (add (include "tangle.mebibytes" .Values.memory) 64)
}}
{{- $scheme := include "tangle.adminScheme" . | upper }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "tangle.metadata" $tier | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  serviceName: {{ include "tangle.headlessName" . }}
  # Replicas share nothing, so one that cannot start should hold up no other.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "tangle.selector" (list . "sidecar") | nindent 6 }}
  template:
    metadata: {{- include "tangle.podMetadata" $tier | nindent 6 }}
    spec:
      {{- include "tangle.podSettings" $tier | nindent 6 }}
      # The sidecar gives up draining after 20 s.
      terminationGracePeriodSeconds: 30
      containers:
        - name: tangle
          {{- include "tangle.containerSettings" $tier | nindent 10 }}
          args: [serve, --config, /etc/tangle/tangle.yaml]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: otlp-grpc, containerPort: 4317 }
            - { name: otlp-http, containerPort: 4318 }
            - { name: admin, containerPort: 8090 }
          # A start replays the stored waits, and may migrate the file.
          startupProbe:
            httpGet: { path: /readyz, port: admin, scheme: {{ $scheme }} }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: admin, scheme: {{ $scheme }} }
            timeoutSeconds: 5
          # Patient, since killing a busy sidecar loses the loops that it has yet to confirm.
          livenessProbe:
            httpGet: { path: /healthz, port: admin, scheme: {{ $scheme }} }
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - { name: config, mountPath: /etc/tangle, readOnly: true }
            - { name: tokens, mountPath: /run/secrets/tangle, readOnly: true }
            - { name: data, mountPath: /var/lib/tangle }
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ include "tangle.name" . }} }
        - name: tokens
          secret:
            secretName: {{ include "tangle.secretName" . }}
            items:
              - { key: {{ quote .Values.auth.tokenKey }}, path: token }
              - { key: {{ quote .Values.auth.adminTokenKey }}, path: admin-token }
        {{- if not .Values.persistence.enabled }}
        - name: data
          emptyDir: { sizeLimit: {{ .Values.persistence.size }} }
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.persistence.size }} }
  {{- end }}
