# Build from the repository's root: docker build -f infra/Dockerfile -t worthit .
FROM node:24-slim AS build
WORKDIR /src
ENV TURBO_TELEMETRY_DISABLED=1
COPY . .
# The second flag skips the library's types, which only an editor reads.
RUN npm ci --include=dev --ignore-scripts && npm run build --ignore-scripts
# The workspaces are in the bundle now. What it imports is installed again, alone and at the locked versions.
RUN npm ci --omit=dev --workspaces=false --ignore-scripts
# Nothing here is read at run time. TypeScript comes in as a library's optional peer.
RUN rm -rf node_modules/typescript node_modules/.bin
RUN find node_modules -type f \( -name '*.map' -o -name '*.d.ts' -o -name '*.d.[cm]ts' \) -delete
RUN mkdir -p out/bin && mv LICENSE package.json dist node_modules out && ln -s ../dist/cli.js out/bin/worthit

FROM node:24-slim
COPY --from=build /src/out /opt/worthit
ENV PATH=/opt/worthit/bin:$PATH
ENV NODE_ENV=production
ENV WORTHIT_METRICS_HOST=0.0.0.0
ENV WORTHIT_METRICS_PORT=9464
# Your worthit.config.ts and flows go here.
WORKDIR /app
# The base image's "node", by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 3000 8080 9464
HEALTHCHECK --start-period=60s CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.WORTHIT_METRICS_PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["worthit"]
CMD ["start", "--host", "0.0.0.0"]
