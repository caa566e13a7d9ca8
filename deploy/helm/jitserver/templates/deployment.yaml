{{- $secret := include "jitserver.secret" . }}
{{- $clientCa := include "jitserver.clientCaSecret" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "jitserver.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "jitserver.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "jitserver.selector" . | nindent 8 }}
      annotations:
        checksum/settings: {{ sha256sum .Values.settings }}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: jitserver
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args: [serve, --config, /etc/jitserver/jitserver.toml, --listen, "0.0.0.0:38400", --admin-listen, "0.0.0.0:38500"]
          env:
            {{- if $secret }}
            - { name: JITSERVER__TLS__CERT, value: /etc/jitserver-tls/tls.crt }
            - { name: JITSERVER__TLS__KEY, value: /etc/jitserver-tls/tls.key }
            {{- if $clientCa }}
            - { name: JITSERVER__TLS__CLIENT_CA, value: /etc/jitserver-client-ca/ca.crt }
            {{- end }}
            {{- else }}
            - { name: JITSERVER__SERVER__ALLOW_PLAINTEXT, value: "true" }
            {{- end }}
            {{- with .Values.adminTokenSecret }}
            - name: JITSERVER__SERVER__ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ quote . }}, key: token }
            {{- end }}
          ports:
            - { name: grpc, containerPort: 38400 }
            - { name: admin, containerPort: 38500 }
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/jitserver, readOnly: true }
            {{- if $secret }}
            - { name: tls, mountPath: /etc/jitserver-tls, readOnly: true }
            {{- end }}
            {{- if $clientCa }}
            - { name: client-ca, mountPath: /etc/jitserver-client-ca, readOnly: true }
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ include "jitserver.name" . }}
        {{- if $secret }}
        - name: tls
          secret:
            secretName: {{ $secret }}
        {{- end }}
        {{- if $clientCa }}
        - name: client-ca
          secret:
            secretName: {{ $clientCa }}
        {{- end }}
