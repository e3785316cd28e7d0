{{/* A StatefulSet's name gains 11 characters in a label, which may have 63. */}}
{{- define "tangle.name" -}}
{{- $fromRelease := ternary .Release.Name (print .Release.Name "-tangle") (contains "tangle" .Release.Name) -}}
{{- .Values.fullnameOverride | default $fromRelease | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "tangle.headlessName" -}}
{{ include "tangle.name" . }}-headless
{{- end -}}

{{- define "tangle.headlessHost" -}}
{{ include "tangle.headlessName" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{- define "tangle.collectorName" -}}
{{ include "tangle.name" . }}-collector
{{- end -}}

{{- define "tangle.secretName" -}}
{{ .Values.auth.existingSecret | default (include "tangle.name" .) }}
{{- end -}}

{{/* With the namespace in it, since releases in two namespaces may have one name. */}}
{{- define "tangle.job" -}}
{{ .Release.Namespace }}/{{ include "tangle.name" . }}
{{- end -}}

{{/* Takes the root context and a component. Pods get no version label, so only a real change restarts them. */}}
{{- define "tangle.selector" -}}
app.kubernetes.io/name: {{ (first .).Chart.Name }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* Takes the root context, a component, and optionally the object's name and more labels. */}}
{{- define "tangle.metadata" -}}
name: {{ .name | default (include "tangle.name" .root) }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "tangle.selector" (list .root .component) | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}
