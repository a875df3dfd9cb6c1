# Each service in a container of its own. Run deploy/make-secrets first; see docs/operations.md.
x-handrail: &handrail
  image: handrail
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  stop_grace_period: 20s
  secrets: [cert, key]

x-health: &health
  interval: 15s
  timeout: 10s
  start_period: 30s

x-client: &client
  HANDRAIL_ADDRESS: grpcs://registry:7470
  HANDRAIL_CA: /run/secrets/cert

x-server: &server
  HANDRAIL_HOST: 0.0.0.0
  HANDRAIL_TLS_CERT: /run/secrets/cert
  HANDRAIL_TLS_KEY: /run/secrets/key
  HANDRAIL_CA: /run/secrets/cert

x-redis: &redis
  HANDRAIL_REDIS: rediss://:${REDIS_PASSWORD:?run deploy/make-secrets}@redis:6379

services:
  registry:
    <<: *handrail
    command: [serve, registry, --port, "7470"]
    environment:
      <<: [*server, *redis]
      HANDRAIL_DATABASE: postgresql://handrail:${POSTGRES_PASSWORD:?run deploy/make-secrets}@postgres:5432/handrail
      HANDRAIL_INDUCTION_ADDRESS: grpcs://induction:7471
      HANDRAIL_TRAINER_ADDRESS: grpcs://trainer:7472
      HANDRAIL_GATEWAY_ADDRESS: grpcs://gateway:7473
      HANDRAIL_ADMIN_TOKEN: ${HANDRAIL_ADMIN_TOKEN:?run deploy/make-secrets}
      HANDRAIL_WORKER_TOKEN: ${HANDRAIL_WORKER_TOKEN:?run deploy/make-secrets}
      HANDRAIL_METRICS_PORT: "9470"
    ports: ["${HANDRAIL_PUBLISH:-127.0.0.1}:7470:7470"]
    networks: [default, database]
    volumes: [files:/data]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -m, handrail_services.probe, "grpcs://localhost:7470"]

  induction:
    <<: *handrail
    command: [serve, induction, --port, "7471"]
    environment:
      <<: [*server, *client]
      HANDRAIL_METRICS_PORT: "9471"
    healthcheck:
      <<: *health
      test: [CMD, python, -m, handrail_services.probe, "grpcs://localhost:7471"]

  trainer:
    <<: *handrail
    command: [serve, trainer, --port, "7472"]
    environment:
      <<: [*server, *client]
      HANDRAIL_METRICS_PORT: "9472"
    healthcheck:
      <<: *health
      test: [CMD, python, -m, handrail_services.probe, "grpcs://localhost:7472"]

  gateway:
    <<: *handrail
    command: [serve, gateway, --port, "7473"]
    environment:
      <<: [*server, *client]
      HANDRAIL_METRICS_PORT: "9473"
    ports: ["${HANDRAIL_PUBLISH:-127.0.0.1}:7473:7473"]
    healthcheck:
      <<: *health
      test: [CMD, python, -m, handrail_services.probe, "grpcs://localhost:7473"]

  workbench:
    <<: *handrail
    command: [serve, workbench, --port, "7480"]
    environment:
      <<: [*server, *client]
      HANDRAIL_PUBLIC_HOSTS: ${HANDRAIL_PUBLIC_HOSTS:-}
    ports: ["${HANDRAIL_PUBLISH:-127.0.0.1}:7480:7480"]
    volumes: [workbench:/data]
    healthcheck:
      <<: *health
      test: [CMD, python, -m, handrail_services.probe, "https://localhost:7480/health"]

  # A worker has no private key, so its metrics are plain HTTP, on the compose network only.
  worker:
    <<: *handrail
    command: [worker]
    secrets: [cert]
    environment:
      <<: [*client, *redis]
      HANDRAIL_TOKEN: ${HANDRAIL_WORKER_TOKEN:?run deploy/make-secrets}
      HANDRAIL_GATEWAY_ADDRESS: grpcs://gateway:7473
      HANDRAIL_HOST: 0.0.0.0
      HANDRAIL_ALLOW_PLAINTEXT: "true"
      HANDRAIL_METRICS_PORT: "9474"
    deploy:
      replicas: ${HANDRAIL_WORKERS:-2}
    depends_on:
      registry: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -m, handrail_services.probe, "http://localhost:9474/metrics"]

  # It holds only job ids, which the registry puts back if they are lost. So it has no volume.
  redis:
    image: redis:7-alpine
    user: redis
    restart: unless-stopped
    secrets: [cert, key]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-secrets}
    command: [
      redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run deploy/make-secrets}",
      --port, "0", --tls-port, "6379", --tls-auth-clients, "no",
      --tls-cert-file, /run/secrets/cert, --tls-key-file, /run/secrets/key,
    ]
    ports: ["${HANDRAIL_PUBLISH:-127.0.0.1}:6379:6379"]
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, --tls, --cacert, /run/secrets/cert, -p, "6379", ping]

  # Only the registry is on its network.
  postgres:
    image: postgres:17-alpine
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: handrail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-secrets}
    networks: [database]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, -h, localhost, -p, "5432", -U, handrail]

networks:
  database:
    internal: true

secrets:
  cert:
    file: tls/cert.pem
  key:
    file: tls/key.pem

volumes:
  files:
  postgres:
  workbench:
