{{- include "jitserver.checkSettings" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "jitserver.metadata" . | nindent 2 }}
data:
  jitserver.toml: {{ quote .Values.settings }}
