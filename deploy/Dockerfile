# From the repository's root: docker build --file deploy/Dockerfile --tag jitserver .
ARG RUST_IMAGE=rust:1-bookworm
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${RUST_IMAGE} AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /source
COPY . .
RUN deploy/release

FROM ${BASE_IMAGE}
COPY --from=build /source/target/dist/jitserver/jitserver /usr/local/bin/
COPY deploy/image.toml /etc/jitserver/jitserver.toml
# The checkout may have been made under a strict umask.
RUN chmod 644 /etc/jitserver/jitserver.toml
# Every command reads it, whatever its arguments.
ENV JITSERVER_CONFIG=/etc/jitserver/jitserver.toml
USER 65532:65532
EXPOSE 38400 38500
HEALTHCHECK --interval=10s --start-period=5s CMD ["jitserver", "health", "--process", "1"]
ENTRYPOINT ["jitserver"]
CMD ["serve"]
