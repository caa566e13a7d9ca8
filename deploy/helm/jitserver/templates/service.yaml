apiVersion: v1
kind: Service
metadata:
  {{- include "jitserver.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "jitserver.selector" . | nindent 4 }}
  ports:
    - { name: grpc, port: 38400, targetPort: grpc }
    - { name: admin, port: 38500, targetPort: admin }
