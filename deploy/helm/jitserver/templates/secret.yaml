{{- if or .Values.tls.cert .Values.tls.key }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "jitserver.metadata" . | nindent 2 }}
type: kubernetes.io/tls
data:
  tls.crt: {{ required "tls.key needs tls.cert" .Values.tls.cert | b64enc }}
  tls.key: {{ required "tls.cert needs tls.key" .Values.tls.key | b64enc }}
{{- end }}
{{- if .Values.tls.ca }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "jitserver.clientCaSecret" . }}
  labels:
    {{- include "jitserver.selector" . | nindent 4 }}
data:
  ca.crt: {{ b64enc .Values.tls.ca }}
{{- end }}
