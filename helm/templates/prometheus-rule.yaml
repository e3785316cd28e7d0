{{- if .Values.prometheusRule.enabled }}
{{- $thisRelease := printf "namespace=%q, job=%q" .Release.Namespace (include "tangle.job" .) }}
{{- $rules := include "tangle.sharedFile" (list . "prometheus/alerts.yaml") | replace "job=~\".+\"" $thisRelease | fromYaml }}
{{- $unknown := .Values.prometheusRule.without }}
{{- range $group := $rules.groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- $unknown = without $unknown .alert }}
{{- if not (has .alert $.Values.prometheusRule.without) }}
{{- $kept = append $kept . }}
{{- end }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
{{- end }}
{{- $expected := dict "record" "tangle_expected_replicas" "expr" (printf "vector(%d)" (int .Values.replicaCount))
  "labels" (dict "namespace" .Release.Namespace "job" (include "tangle.job" .))
}}
{{- $_ := set $rules "groups" (append $rules.groups (dict "name" "tangle-release" "rules" (list $expected))) }}
{{- with $unknown }}
{{- fail (printf "prometheusRule.without: there is no alert named %s." (join " or " .)) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "tangle.metadata" (dict "root" . "component" "sidecar" "labels" .Values.prometheusRule.labels) | nindent 2 }}
spec: {{- toYaml $rules | nindent 2 }}
{{- end }}
