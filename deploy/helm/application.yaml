# An unmodified application image that gets its code from the chart's Service, for a release named jitserver.
apiVersion: v1
kind: Pod
metadata:
  name: application
  labels:
    jitserver-client: "true"
spec:
  initContainers:
    - name: shim
      image: jitserver:0.1.0
      command: [sh, -c, "jitserver java-options --jdk 21 --shim-dir /jitserver --private-volume > /jitserver/options"]
      volumeMounts:
        - { name: shim, mountPath: /jitserver }
  containers:
    - name: application
      image: your-application
      env:
        - { name: JAVA_TOOL_OPTIONS, value: "-XX:VMOptionsFile=/jitserver/options" }
        - { name: JITSERVER_URL, value: "https://jitserver:38400" }
        - { name: JITSERVER_TLS_CA, value: /jitserver-ca/ca.crt }
      volumeMounts:
        - { name: shim, mountPath: /jitserver, readOnly: true }
        - { name: ca, mountPath: /jitserver-ca, readOnly: true }
  volumes:
    - name: shim
      emptyDir: {}
    - name: ca
      configMap: { name: jitserver-ca }
