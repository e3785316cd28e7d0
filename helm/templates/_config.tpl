{{- define "tangle.config" -}}
{{- $address := .Values.listenAddress -}}
{{- $defaults := dict
  "admin" (dict "external_url" (printf "%s://${env:POD_NAME}.%s:8090" (include "tangle.adminScheme" .) (include "tangle.headlessHost" .)))
  "storage" (dict "max_size" (printf "%dMiB" (div (include "tangle.mebibytes" .Values.persistence.size) 2)))
-}}
{{- /* A replaced pod has a new address, which the Collectors take up to 30 s to find. Its releases must still count. */ -}}
{{- if .Values.collector.enabled }}{{ $_ := set $defaults "detectors" (dict "grace" "20s") }}{{ end -}}
{{- $fixed := dict
  "receivers" (dict "otlp" (dict "protocols" (dict
    "grpc" (dict "endpoint" (print $address ":4317"))
    "http" (dict "endpoint" (print $address ":4318"))
  )))
  "admin" (dict "endpoint" (print $address ":8090"))
  "auth" (dict "token_file" "/run/secrets/tangle/token" "admin_token_file" "/run/secrets/tangle/admin-token")
  "storage" (dict "directory" "/var/lib/tangle/tangle-data")
  "limits" (dict "memory" (print .Values.memory "B"))
-}}
{{- mergeOverwrite $defaults (deepCopy .Values.config) $fixed | toYaml -}}
{{- end -}}

{{/* Takes the root context and a dotted path. Is empty unless the user's config has something there. */}}
{{- define "tangle.configured" -}}
{{- $value := (first .).Values.config -}}
{{- range splitList "." (last .) -}}
{{- if kindIs "map" $value }}{{ $value = get $value . }}{{ else }}{{ $value = "" }}{{ end -}}
{{- end -}}
{{- $value | default "" -}}
{{- end -}}

{{- define "tangle.adminScheme" -}}
{{ if include "tangle.configured" (list . "admin.tls") }}https{{ else }}http{{ end }}
{{- end -}}

{{- define "tangle.otlpPorts" -}}
{{- $grpcTls := include "tangle.configured" (list . "receivers.otlp.protocols.grpc.tls") -}}
{{- $httpTls := include "tangle.configured" (list . "receivers.otlp.protocols.http.tls") -}}
- { name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: {{ if $grpcTls }}tls{{ else }}grpc{{ end }} }
- { name: otlp-http, port: 4318, targetPort: otlp-http, appProtocol: {{ if $httpTls }}https{{ else }}http{{ end }} }
{{- end -}}

{{- define "tangle.sidecarPorts" -}}
{{ include "tangle.otlpPorts" . }}
- { name: admin, port: 8090, targetPort: admin, appProtocol: {{ include "tangle.adminScheme" . }} }
{{- end -}}

{{/* Takes the root context and a path under deploy/. */}}
{{- define "tangle.sharedFile" -}}
{{- (first .).Files.Get (print "deploy/" (last .))
  | required (printf "deploy/%s is missing. The chart's \"deploy\" must be a link to the repository's folder, or a copy of it." (last .)) -}}
{{- end -}}
