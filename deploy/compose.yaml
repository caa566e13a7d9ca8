# Two replicas and an unmodified JVM, with mutual TLS between them:
#   docker compose --file deploy/compose.yaml up
# To carry your own service, change the image, command, ports and examples' volume of `application`.
x-image: &image
  image: ${JITSERVER_IMAGE:-jitserver}
  build:
    context: ..
    dockerfile: deploy/Dockerfile

services:
  # Puts in place the shim, the options that load it, the certificates and the server's settings. Then it ends.
  shim:
    <<: *image
    entrypoint: [sh, -ec]
    command:
      - |
        jitserver java-options --jdk ${JDK:-21} --shim-dir /jitserver > /jitserver/options
        test -e /server/client.key || jitserver certificates /server jitserver
        chown 65532 /server/server.key
        install -m 644 /server/ca.crt /server/client.crt /server/client.key /jitserver
        cat /etc/jitserver/jitserver.toml - > /server/jitserver.toml <<END

        [tls]
        cert = "/etc/jitserver/server.crt"
        key = "/etc/jitserver/server.key"
        client_ca = "/etc/jitserver/ca.crt"
        END
    # A new volume belongs to root.
    user: "0"
    network_mode: none
    volumes: ["shim:/jitserver", "server:/server"]

  # Further settings go into `environment`, as in JITSERVER__CACHE__TOTAL_SIZE: 256MiB.
  jitserver:
    <<: *image
    deploy:
      replicas: 2
    restart: unless-stopped
    mem_limit: 1g
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 15s
    networks: [compiler]
    volumes: ["server:/etc/jitserver:ro"]
    depends_on:
      shim: { condition: service_completed_successfully }

  # It does not wait for the server: without one, it runs on C1's code.
  application:
    image: ${JAVA_IMAGE:-eclipse-temurin:21-jdk}
    command: java -Xmx256m /examples/${EXAMPLE:-Service}.java
    ports: ["127.0.0.1:${PORT:-8080}:8080"]
    restart: on-failure
    environment:
      JAVA_TOOL_OPTIONS: -XX:VMOptionsFile=/jitserver/options
      JITSERVER_URL: https://jitserver:38400
      JITSERVER_TLS_CA: /jitserver/ca.crt
      JITSERVER_TLS_CERT: /jitserver/client.crt
      JITSERVER_TLS_KEY: /jitserver/client.key
    networks: [default, compiler]
    volumes: ["shim:/jitserver:ro", "../examples:/examples:ro"]
    depends_on:
      shim: { condition: service_completed_successfully }

volumes:
  shim:
  server:

networks:
  compiler:
    internal: true
    driver_opts:
      # The host gets no address here, so its users cannot reach the replicas.
      com.docker.network.bridge.inhibit_ipv4: "true"
