image:
  repository: jitserver
  # Default: the chart's appVersion.
  tag: ""
  pullSecrets: []

# Unless autoscaling is enabled.
replicas: 2

resources:
  requests: { cpu: "1", memory: 1Gi }
  # The threads and the caches size themselves by these.
  limits: { cpu: "2", memory: 1Gi }

# Give existingSecret, or cert and key, or else set allowPlaintext.
tls:
  # With tls.crt and tls.key, as cert-manager makes it.
  existingSecret: ""
  # PEM text, as with --set-file, for a Secret that the chart makes.
  cert: ""
  key: ""
  # Each of these three means mutual TLS: only JVMs whose certificate the CA has signed are served.
  # The CA as PEM text.
  # ca: ...
  # A Secret of its own, with the CA as ca.crt.
  # clientCaSecret: ...
  # Without either, the CA is ca.crt of existingSecret.
  mutual: false

# A Secret whose key `token` lets its holder see the JVMs in /status.
adminTokenSecret: ""

# Whoever can tamper with the connection can then run code in the JVMs.
allowPlaintext: false

# More TOML, as in deploy/jitserver.toml. The chart itself sets the addresses, plain text and [tls].
settings: |
  [log]
  format = "json"

# More than server.drain_time.
terminationGracePeriodSeconds: 20

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  targetCPUUtilizationPercentage: 70

disruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: true
  # Who may ask for code.
  clients:
    - podSelector:
        matchLabels: { jitserver-client: "true" }
  # Who may read the counters in /metrics and /status.
  monitors:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }

# Needs the Prometheus operator.
serviceMonitor:
  enabled: false
  labels: {}

nodeSelector:
  kubernetes.io/arch: amd64
tolerations: []
