{{/* What the sidecars' pods and the Collectors' have in common. Each takes the root context, a component and its values. */}}

{{- define "tangle.podMetadata" -}}
{{- $selector := include "tangle.selector" (list .root .component) | fromYaml -}}
labels: {{- merge $selector (.values.podLabels | default dict) (.root.Values.commonLabels | default dict) | toYaml | nindent 2 }}
annotations: {{- merge (dict "checksum/config" (sha256sum .config)) (.values.podAnnotations | default dict) | toYaml | nindent 2 }}
{{- end -}}

{{- define "tangle.podSettings" -}}
automountServiceAccountToken: false
{{- with include "tangle.serviceAccountName" .root }}
serviceAccountName: {{ quote . }}
{{- end }}
enableServiceLinks: false
securityContext: {{- toYaml .root.Values.podSecurityContext | nindent 2 }}
{{- with .root.Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $key, $value := pick .values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
topologySpreadConstraints:
  {{- if .values.topologySpreadConstraints }}
  {{- toYaml .values.topologySpreadConstraints | nindent 2 }}
  {{- else }}
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "tangle.selector" (list .root .component) | nindent 8 }}
  {{- end }}
{{- end -}}

{{/* Also takes the container's memory in MiB. It requests all of it, so that a node under pressure evicts it last. */}}
{{- define "tangle.containerSettings" -}}
{{- $memory := dict "memory" (printf "%dMi" (int .mebibytes)) -}}
{{- $image := printf "%s:%s" .values.image.repository (.values.image.tag | default .root.Chart.AppVersion) -}}
image: {{ list $image .values.image.digest | compact | join "@" | quote }}
imagePullPolicy: {{ .values.image.pullPolicy }}
securityContext: {{- toYaml .root.Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- merge (dict "requests" (deepCopy $memory) "limits" (deepCopy $memory)) (.values.resources | default dict) | toYaml | nindent 2 }}
{{- end -}}

{{/* Takes a size in Mi or Gi. */}}
{{- define "tangle.mebibytes" -}}
{{ mul (regexFind "^[0-9]+" . | atoi) (ternary 1024 1 (hasSuffix "Gi" .)) }}
{{- end -}}
