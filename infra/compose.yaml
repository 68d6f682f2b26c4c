# Reads its passwords and keys from .env in this folder. docs/operating/deploying.md shows how to make that file.
name: worthit

x-environment: &environment
  DATABASE_URL: postgres://worthit:${POSTGRES_PASSWORD:?set it in infra/.env, to letters and digits}@postgres:5432/worthit
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in infra/.env, to letters and digits}@redis:6379
  # A name with no value is passed on if it is set.
  WORTHIT_WEBHOOK_URL:
  WORTHIT_WEBHOOK_SECRET:
  WORTHIT_ALERTS_URL:
  WORTHIT_LOG_LEVEL:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_HEADERS:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:

x-role: &role
  image: worthit
  # It is built here, by the ingest service. One of that name on a registry would be a stranger's.
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 60s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["./app:/app:ro"]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

# A worker has no published port and no fixed name, so that --scale can add more.
x-worker: &worker
  <<: *role
  # More than claude.timeout and 40 seconds. A call that is cut short is booked at its full hold.
  stop_grace_period: 360s
  environment:
    <<: *environment
    TYPESAFE_API_KEY:
    TYPESAFE_BASE_URL:
    ANTHROPIC_API_KEY:
    ANTHROPIC_BASE_URL:
    ANTHROPIC_FOUNDRY_API_KEY:
    ANTHROPIC_FOUNDRY_BASE_URL:
    ANTHROPIC_FOUNDRY_RESOURCE:

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    # Each process may open 11 connections, and the usual 100 would run out at nine of them.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: worthit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that makes a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, worthit]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    command:
      [
        redis-server,
        --appendonly,
        "yes",
        --maxmemory-policy,
        noeviction,
        --requirepass,
        "${REDIS_PASSWORD:?}",
      ]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    volumes: ["redis:/data"]
    # For a platform that uses the two streams.
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 60s

  ingest:
    <<: *role
    build: { context: .., dockerfile: infra/Dockerfile }
    command: [ingest, --host, 0.0.0.0, --port, "8080"]
    environment:
      <<: *environment
      WORTHIT_INGEST_TOKEN: ${WORTHIT_INGEST_TOKEN:?set it in infra/.env}
    ports: ["127.0.0.1:8080:8080"]

  fast:
    <<: *worker
    command: [worker, fast]

  expensive:
    <<: *worker
    command: [worker, expensive]

  nightly:
    <<: *worker
    command: [worker, nightly]

  console:
    <<: *role
    command: [console, --host, 0.0.0.0, --port, "3000"]
    environment:
      <<: *environment
      WORTHIT_CONSOLE_PROXIES:
    ports: ["127.0.0.1:3000:3000"]

volumes:
  postgres:
  redis:
