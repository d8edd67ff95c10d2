# The daemon's image. From the repository's root: docker build -f deploy/daemon.Dockerfile -t jucode .

FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
COPY --from=node /usr/local/bin /usr/local/bin
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
WORKDIR /source
COPY . .
# It refuses a binary without the page.
RUN tar -xzf "$(scripts/package)" --strip-components=1 -C /opt

# With Node.js, which installs Claude Code, Codex and most MCP servers.
FROM node
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl git less openssh-client socat tini tzdata \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/jucode /usr/local/bin/jucode
USER 1000
ENV HOME=/home/node SHELL=/bin/bash LANG=C.UTF-8 NPM_CONFIG_PREFIX=/home/node/.local PATH=/home/node/.local/bin:$PATH
WORKDIR /home/node
# Holds the sessions, the keys and the engines.
VOLUME /home/node
EXPOSE 7788
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:7788/health"]
# tini collects the orphans of commands, which would otherwise pile up as zombies.
ENTRYPOINT ["tini", "--", "jucode", "daemon", "--supervised", "--listen", "0.0.0.0:7788"]
