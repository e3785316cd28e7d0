FROM node:26-trixie-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
COPY clients/typescript/package.json clients/typescript/
# The one native addon ships its binaries, so no dependency has to run a script.
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# Packing builds, and leaves it to package.json to say which files ship.
RUN npm pack \
  && mkdir /package \
  && tar --extract --file tangle-sidecar-*.tgz --strip-components=1 --directory /package
# What is optional here is LangChain, as a peer of the client.
RUN npm ci --omit=dev --omit=optional --workspaces=false --ignore-scripts --no-audit --no-fund \
  && mv node_modules /package/
RUN install -D deploy/docker/tangle /package/bin/tangle \
  && install -D --mode=644 deploy/docker/tangle.yaml /package/etc/with-admin-token.yaml \
  && grep --invert-match admin_token deploy/docker/tangle.yaml >/package/etc/without-admin-token.yaml \
  && chmod --recursive a+rX /package

FROM node:26-trixie-slim
LABEL org.opencontainers.image.title="tangle-sidecar"
COPY --from=build /package /opt/tangle
RUN install --directory --owner=1000 --group=1000 /var/lib/tangle
ENV PATH=/opt/tangle/bin:$PATH
# By number, or Kubernetes cannot tell that it is not root.
USER 1000:1000
# The default storage.directory is relative, so it is in the volume under any configuration.
WORKDIR /var/lib/tangle
VOLUME /var/lib/tangle
EXPOSE 4317 4318 8090
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["node", "--eval", "fetch('http://127.0.0.1:8090/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tangle"]
