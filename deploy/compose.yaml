# Three NATS nodes, PostgreSQL, two workers and the API on one machine. Settings come from .env: see docs/guides/deploy.md.
name: gavel

x-nats: &nats
  image: nats:2.14.10-alpine
  command: [--config, /etc/nats/nats.conf]
  restart: unless-stopped
  stop_grace_period: 30s
  healthcheck:
    test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    start_period: 10m

x-nats-environment: &nats-environment
  NATS_GAVEL_PASSWORD: ${NATS_GAVEL_PASSWORD:?see new-secrets.sh}
  NATS_PRODUCER_PASSWORD: ${NATS_PRODUCER_PASSWORD:?see new-secrets.sh}
  NATS_SUBSCRIBER_PASSWORD: ${NATS_SUBSCRIBER_PASSWORD:?see new-secrets.sh}
  NATS_ROUTE_PASSWORD: ${NATS_ROUTE_PASSWORD:?see new-secrets.sh}
  NATS_ROUTES: >-
    ["nats://route:${NATS_ROUTE_PASSWORD}@nats-0:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@nats-1:6222",
    "nats://route:${NATS_ROUTE_PASSWORD}@nats-2:6222"]

services:
  nats-0:
    <<: *nats
    environment: {<<: *nats-environment, NATS_SERVER_NAME: nats-0}
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["./nats/nats.conf:/etc/nats/nats.conf:ro", "nats-0:/data"]
  nats-1:
    <<: *nats
    environment: {<<: *nats-environment, NATS_SERVER_NAME: nats-1}
    ports: ["127.0.0.1:4223:4222"]
    volumes: ["./nats/nats.conf:/etc/nats/nats.conf:ro", "nats-1:/data"]
  nats-2:
    <<: *nats
    environment: {<<: *nats-environment, NATS_SERVER_NAME: nats-2}
    ports: ["127.0.0.1:4224:4222"]
    volumes: ["./nats/nats.conf:/etc/nats/nats.conf:ro", "nats-2:/data"]

  # The archive of finished cases and old events.
  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: gavel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see new-secrets.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, gavel]
      interval: 5s

  worker: &worker
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: gavel:local
    command:
      - serve
      - --playbook=/playbook/playbook.yaml
      - --listen=off
      - --metrics-listen=0.0.0.0:7421
      - --replicas=3
      - --drain=25s
      - --log-format=json
    environment:
      GAVEL_NATS: &servers "nats://gavel:${NATS_GAVEL_PASSWORD}@nats-0:4222,nats://gavel:${NATS_GAVEL_PASSWORD}@nats-1:4222,nats://gavel:${NATS_GAVEL_PASSWORD}@nats-2:4222"
      GAVEL_DATABASE: &database "postgres://gavel:${POSTGRES_PASSWORD}@postgres:5432/gavel"
      GAVEL_MODEL_URL: ${GAVEL_MODEL_URL:?name the model's endpoint}
      GAVEL_MODEL: ${GAVEL_MODEL:?name the model}
      GAVEL_API_KEY: ${GAVEL_API_KEY:-}
    # The reader is downloaded into the home directory, once for all workers.
    volumes: ["${PLAYBOOK_DIR:-../examples/refunds}:/playbook:ro", "reader:/home/nonroot"]
    depends_on:
      nats-0: {condition: service_healthy}
      nats-1: {condition: service_healthy}
      nats-2: {condition: service_healthy}
      postgres: {condition: service_healthy}
    deploy: {replicas: 2}
    restart: unless-stopped
    # Longer than --drain, so that answers which are paid for get stored.
    stop_grace_period: 40s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  # The HTTP API and the console.
  api:
    <<: *worker
    # Its own name, since two services that build one image race each other.
    image: gavel-api:local
    command:
      - serve
      - --playbook=/playbook/playbook.yaml
      - --roles=none
      - --listen=0.0.0.0:7420
      - --metrics-listen=0.0.0.0:7421
      - --replicas=3
      - --log-format=json
    environment:
      GAVEL_NATS: *servers
      GAVEL_DATABASE: *database
      GAVEL_TOKENS: ${GAVEL_TOKENS:?see new-secrets.sh}
    ports: ["127.0.0.1:7420:7420"]
    deploy: {replicas: 1}
    # For the index, which is rebuilt after a restart.
    tmpfs: [/tmp]

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

volumes:
  nats-0:
  nats-1:
  nats-2:
  postgres:
  reader:
  prometheus:
