# The relay's image. From the repository's root: docker build -f deploy/Dockerfile -t jucode-relay .

FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
COPY --from=node /usr/local/bin /usr/local/bin
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
WORKDIR /source
COPY . .
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
# A build without the page only warns, and a relay is of no use without it.
RUN cargo build --locked --release --package jucode 2>&1 | tee /tmp/build.log \
    && ! grep -q 'The page is left out' /tmp/build.log

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /data relay
COPY --from=build /source/target/release/jucode /usr/local/bin/jucode
USER 10001
ENV HOME=/data
# Holds the push key.
VOLUME /data
EXPOSE 7799
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:7799/healthz"]
ENTRYPOINT ["jucode", "relay", "--listen", "0.0.0.0:7799"]
