# Two images: `api` has no compilers, and `worker`, the default, is the whole of Kiln.
# docs/deploying.md has the security options that a worker needs.

FROM node:20-bookworm-slim AS build
WORKDIR /opt/kiln
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
# A checkout made under a strict umask would shut Kiln's user out.
RUN node scripts/build.js \
    && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
    && mkdir /app \
    && mv package.json LICENSE dist runtime node_modules /app \
    && chmod -R a+rX /app

FROM node:20-bookworm-slim AS base
RUN useradd --uid 10001 --user-group --no-log-init --home-dir /var/lib/kiln kiln \
    && install -d -m 700 -o kiln -g kiln /var/lib/kiln \
    && ln -s /opt/kiln/dist/kiln.js /usr/local/bin/kiln
ENV KILN_HOST=0.0.0.0 KILN_DATA_DIR=/var/lib/kiln
EXPOSE 8080
ENTRYPOINT ["kiln"]
CMD ["serve"]

FROM base AS api
COPY --from=build /app /opt/kiln
ENV KILN_WORKERS=0
USER 10001:10001

FROM base AS worker
# Debian's packages for further languages, such as default-jdk-headless, golang-go and rustc.
ARG LANGUAGE_PACKAGES="g++ python3"
COPY scripts/setup.sh /tmp/scripts/
# Debian keeps only the newest version of a package, so a pinned one would soon be gone.
# hadolint ignore=DL3008,SC2086
RUN sh /tmp/scripts/setup.sh --system \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $LANGUAGE_PACKAGES \
    && rm -rf /tmp/scripts /var/lib/apt/lists/*
COPY --from=build /app /opt/kiln
USER 10001:10001
