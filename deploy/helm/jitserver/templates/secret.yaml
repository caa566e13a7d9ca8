{{- if and .Values.tls.cert (not .Values.tls.existingSecret) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "jitserver.metadata" . | nindent 2 }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc .Values.tls.cert }}
  tls.key: {{ required "tls.cert needs tls.key" .Values.tls.key | b64enc }}
  {{- if .Values.tls.mutual }}
  ca.crt: {{ required "tls.mutual needs tls.ca" .Values.tls.ca | b64enc }}
  {{- end }}
{{- end }}
