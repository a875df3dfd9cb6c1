# Each service in a container of its own. Run deploy/make-secrets first; see docs/operations.md.
x-handrail: &handrail
  image: handrail
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  secrets: [cert, key]

x-client: &client
  HANDRAIL_ADDRESS: grpcs://registry:7470
  HANDRAIL_CA: /run/secrets/cert

x-server: &server
  HANDRAIL_HOST: 0.0.0.0
  HANDRAIL_TLS_CERT: /run/secrets/cert
  HANDRAIL_TLS_KEY: /run/secrets/key

x-redis: &redis
  HANDRAIL_REDIS: redis://:${REDIS_PASSWORD:?run deploy/make-secrets}@redis:6379

services:
  registry:
    <<: *handrail
    command: [serve, registry, --port, "7470"]
    environment:
      <<: [*server, *redis]
      HANDRAIL_CA: /run/secrets/cert
      HANDRAIL_INDUCTION_ADDRESS: grpcs://induction:7471
      HANDRAIL_TRAINER_ADDRESS: grpcs://trainer:7472
      HANDRAIL_ADMIN_TOKEN: ${HANDRAIL_ADMIN_TOKEN:?run deploy/make-secrets}
      HANDRAIL_WORKER_TOKEN: ${HANDRAIL_WORKER_TOKEN:?run deploy/make-secrets}
    ports: ["${HANDRAIL_PUBLISH:-127.0.0.1}:7470:7470"]
    volumes: [registry:/data]
    depends_on: [redis]

  induction:
    <<: *handrail
    command: [serve, induction, --port, "7471"]
    environment:
      <<: [*server, *client]

  trainer:
    <<: *handrail
    command: [serve, trainer, --port, "7472"]
    environment:
      <<: [*server, *client]

  worker:
    <<: *handrail
    command: [worker]
    secrets: [cert]
    environment:
      <<: [*client, *redis]
      HANDRAIL_TOKEN: ${HANDRAIL_WORKER_TOKEN:?run deploy/make-secrets}
    deploy:
      replicas: 2
    depends_on: [redis, registry]

  # It holds only job ids, which the registry puts back if they are lost.
  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run deploy/make-secrets}"]
    restart: unless-stopped

secrets:
  cert:
    file: tls/cert.pem
  key:
    file: tls/key.pem

volumes:
  registry:
