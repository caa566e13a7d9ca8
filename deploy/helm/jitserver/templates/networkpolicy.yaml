{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "jitserver.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "jitserver.selector" . | nindent 6 }}
  # The server opens no connection, so nothing may go out.
  policyTypes: [Ingress, Egress]
  ingress:
    {{- /* A rule with no peers would admit everyone. */}}
    {{- with .Values.networkPolicy.clients }}
    - from: {{ toJson . }}
      ports: [{ port: grpc }]
    {{- end }}
    {{- with .Values.networkPolicy.monitors }}
    - from: {{ toJson . }}
      ports: [{ port: admin }]
    {{- end }}
{{- end }}
