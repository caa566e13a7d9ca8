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

{{/* Empty without TLS. */}}
{{- define "jitserver.secret" -}}
{{- if .Values.tls.existingSecret }}{{ .Values.tls.existingSecret }}
{{- else if .Values.tls.cert }}{{ include "jitserver.name" . }}
{{- else if .Values.tls.mutual }}{{ fail "tls.mutual needs tls.existingSecret, or tls.cert, tls.key and tls.ca" }}
{{- else if not .Values.allowPlaintext }}{{ fail "set tls.existingSecret, or tls.cert and tls.key, or allowPlaintext" }}
{{- end }}
{{- end }}
