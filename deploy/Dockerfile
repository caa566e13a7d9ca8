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
# The server starts only once it also has tls.cert and tls.key, or server.allow_plaintext.
ENV JITSERVER__SERVER__LISTEN=0.0.0.0:38400 JITSERVER__SERVER__ADMIN_LISTEN=0.0.0.0:38500
USER 65532:65532
EXPOSE 38400 38500
HEALTHCHECK --interval=10s --start-period=5s CMD ["jitserver", "status"]
ENTRYPOINT ["jitserver"]
CMD ["serve"]
