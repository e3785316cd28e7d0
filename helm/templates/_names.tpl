{{/* A StatefulSet's name gains 11 characters in a label, which may have 63. */}}
{{- define "tangle.name" -}}
{{- $short := .Values.nameOverride | default "tangle" -}}
{{- $fromRelease := ternary .Release.Name (print .Release.Name "-" $short) (contains $short .Release.Name) -}}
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

{{/* Is empty for the namespace's default. */}}
{{- define "tangle.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (ternary (include "tangle.name" .) "" .Values.serviceAccount.create) }}
{{- end -}}

{{/* With the namespace in it, since releases in two namespaces may have one name. */}}
{{- define "tangle.job" -}}
{{ .Release.Namespace }}/{{ include "tangle.name" . }}
{{- end -}}

{{/* Takes the root context and a component. Pods get no version label, so only a real change restarts them. */}}
{{- define "tangle.selector" -}}
app.kubernetes.io/name: {{ (first .).Values.nameOverride | default (first .).Chart.Name | trunc 63 | trimSuffix "-" | quote }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* Takes the root context, a component, and optionally the object's name and more labels. */}}
{{- define "tangle.metadata" -}}
name: {{ .name | default (include "tangle.name" .root) }}
namespace: {{ .root.Release.Namespace | quote }}
{{- $selector := include "tangle.selector" (list .root .component) | fromYaml }}
{{- $release := dict "app.kubernetes.io/version" .root.Chart.AppVersion "app.kubernetes.io/managed-by" .root.Release.Service }}
labels: {{- merge $selector $release (.labels | default dict) (.root.Values.commonLabels | default dict) | toYaml | nindent 2 }}
{{- end -}}
