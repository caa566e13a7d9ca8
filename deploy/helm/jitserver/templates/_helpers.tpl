{{- define "jitserver.name" -}}
{{ ternary .Release.Name (printf "%s-jitserver" .Release.Name) (contains "jitserver" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "jitserver.selector" -}}
app.kubernetes.io/name: jitserver
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "jitserver.metadata" -}}
name: {{ include "jitserver.name" . }}
labels:
  {{- include "jitserver.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The Secret with the server's certificate. Empty without TLS. */}}
{{- define "jitserver.secret" -}}
{{- $tls := .Values.tls }}
{{- if and $tls.existingSecret (or $tls.cert $tls.key) }}{{ fail "set tls.existingSecret or tls.cert and tls.key, not both" }}
{{- else if $tls.existingSecret }}{{ $tls.existingSecret }}
{{- else if or $tls.cert $tls.key }}{{ include "jitserver.name" . }}
{{- else if or $tls.mutual $tls.ca $tls.clientCaSecret }}{{ fail "mutual TLS needs tls.existingSecret, or tls.cert and tls.key" }}
{{- else if not .Values.allowPlaintext }}{{ fail "set tls.existingSecret, or tls.cert and tls.key, or allowPlaintext" }}
{{- end }}
{{- end }}

{{/* The Secret with the clients' CA. Empty without mutual TLS. */}}
{{- define "jitserver.clientCaSecret" -}}
{{- $tls := .Values.tls }}
{{- if and $tls.ca $tls.clientCaSecret }}{{ fail "set tls.ca or tls.clientCaSecret, not both" }}
{{- else if $tls.clientCaSecret }}{{ $tls.clientCaSecret }}
{{- else if $tls.ca }}{{ include "jitserver.name" . }}-client-ca
{{- else if $tls.mutual }}{{ required "tls.mutual needs tls.ca, tls.clientCaSecret or tls.existingSecret" $tls.existingSecret }}
{{- end }}
{{- end }}

{{/* Fails for a key in `settings` that the chart's own flags or variables would override. */}}
{{- define "jitserver.checkSettings" -}}
{{- $keys := list "listen" "admin_listen" }}
{{- if include "jitserver.secret" . }}{{ $keys = concat $keys (list "cert" "key") }}
{{- else }}{{ $keys = append $keys "allow_plaintext" }}
{{- end }}
{{- if include "jitserver.clientCaSecret" . }}{{ $keys = append $keys "client_ca" }}{{ end }}
{{- if .Values.adminTokenSecret }}{{ $keys = append $keys "admin_token" }}{{ end }}
{{- range $keys }}
{{- if regexMatch (printf `(?m)^([^#\n]*[\s.{,])?["']?%s["']?\s*=` .) $.Values.settings }}
{{- fail (printf "the chart sets %s itself, so take it out of `settings`" .) }}
{{- end }}
{{- end }}
{{- end }}
