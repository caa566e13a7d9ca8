# Two replicas and an unmodified JVM, in plain text on a network of their own:
#   docker compose --file deploy/compose.yaml up
services:
  jitserver:
    image: ${JITSERVER_IMAGE:-jitserver}
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      JITSERVER__SERVER__ALLOW_PLAINTEXT: "true"
    deploy:
      replicas: 2
    mem_limit: 1g
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 15s

  # Puts the shim, and the options that load it, where the application finds them.
  shim:
    image: ${JITSERVER_IMAGE:-jitserver}
    entrypoint: [sh, -c]
    command: ["jitserver java-options --jdk ${JDK:-21} --shim-dir /jitserver > /jitserver/options"]
    # A new volume belongs to root.
    user: "0"
    volumes: ["shim:/jitserver"]
    depends_on: [jitserver]

  application:
    image: ${JAVA_IMAGE:-eclipse-temurin:21-jdk}
    command: java /examples/${EXAMPLE:-WordCount}.java
    environment:
      JAVA_TOOL_OPTIONS: -XX:VMOptionsFile=/jitserver/options
      JITSERVER_URL: http://jitserver:38400
      JITSERVER_ALLOW_PLAINTEXT: "1"
    volumes: ["shim:/jitserver:ro", "../examples:/examples:ro"]
    depends_on:
      shim: { condition: service_completed_successfully }
      jitserver: { condition: service_healthy }

volumes:
  shim:

networks:
  default:
    internal: true
