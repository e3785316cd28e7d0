{{- if .Values.collector.enabled }}
{{- $values := .Values.collector }}
{{- $name := include "tangle.collectorName" . }}

{{- /* In the order in which the Collector merges them. */}}
{{- $files := dict }}
{{- $order := uniq (list "route-by-trace.yaml" (printf "route-by-%s.yaml" $values.routeBy)) }}
{{- range $order }}
{{- $_ := set $files . (include "tangle.sharedFile" (list $ (print "collector/" .))) }}
{{- end }}
{{- with $values.config }}
{{- $_ := set $files "values.yaml" (toYaml .) }}
{{- $order = append $order "values.yaml" }}
{{- end }}

{{- $replicas := list }}
{{- range until (int .Values.replicaCount) }}
{{- $replicas = append $replicas (printf "%s-%d.%s:4317" (include "tangle.name" $) . (include "tangle.headlessHost" $)) }}
{{- end }}

{{- $mebibytes := include "tangle.mebibytes" $values.memory }}
{{- $tier := dict "root" . "component" "collector" "name" $name "values" $values "config" (toYaml $files) "mebibytes" $mebibytes }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tangle.metadata" $tier | nindent 2 }}
data: {{- toYaml $files | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tangle.metadata" $tier | nindent 2 }}
spec:
  {{- /* A Collector with nobody to route to does not start. */}}
  replicas: {{ if $replicas }}{{ $values.replicaCount }}{{ else }}0{{ end }}
  selector:
    matchLabels: {{- include "tangle.selector" (list . "collector") | nindent 6 }}
  template:
    metadata: {{- include "tangle.podMetadata" $tier | nindent 6 }}
    spec:
      {{- include "tangle.podSettings" $tier | nindent 6 }}
      containers:
        - name: collector
          {{- include "tangle.containerSettings" $tier | nindent 10 }}
          args:
            {{- range $order }}
            - --config=/etc/collector/{{ . }}
            {{- end }}
          env:
            - { name: TANGLE_REPLICAS, value: {{ toJson $replicas | quote }} }
            - { name: TANGLE_SERVICE, value: "{{ include "tangle.headlessHost" . }}:4317" }
            - name: TANGLE_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ include "tangle.secretName" . }}, key: {{ quote .Values.auth.tokenKey }} }
            - { name: COLLECTOR_GRPC, value: "{{ .Values.listenAddress }}:4317" }
            - { name: COLLECTOR_HTTP, value: "{{ .Values.listenAddress }}:4318" }
            - { name: COLLECTOR_HEALTH, value: "{{ .Values.listenAddress }}:13133" }
            # Below the 65% at which the memory limiter refuses, so that garbage alone does not turn spans away.
            - { name: GOMEMLIMIT, value: {{ div (mul $mebibytes 60) 100 }}MiB }
            {{- with $values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: otlp-grpc, containerPort: 4317 }
            - { name: otlp-http, containerPort: 4318 }
            - { name: health, containerPort: 13133 }
          readinessProbe:
            httpGet: { path: /, port: health }
            timeoutSeconds: 5
          # Patient, since its queues are in memory.
          livenessProbe:
            httpGet: { path: /, port: health }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Until every node has taken it out of the Service: some exporters never retry.
            preStop:
              sleep: { seconds: 5 }
          volumeMounts:
            - { name: config, mountPath: /etc/collector, readOnly: true }
            {{- with $values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ $name }} }
        {{- with $values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
