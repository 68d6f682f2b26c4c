# Build from the repository's root: docker build -f infra/Dockerfile -t worthit .
FROM node:24-slim AS build
WORKDIR /src
ENV TURBO_TELEMETRY_DISABLED=1
COPY . .
RUN npm ci --ignore-scripts && npm run build && npm pack --ignore-scripts --pack-destination /tmp

FROM node:24-slim
COPY --from=build /tmp/worthit-*.tgz /tmp/
RUN npm install --global --ignore-scripts /tmp/worthit-*.tgz && rm -r /tmp/worthit-*.tgz /root/.npm
USER node
WORKDIR /home/node
ENTRYPOINT ["worthit"]
CMD ["start", "--host", "0.0.0.0"]
