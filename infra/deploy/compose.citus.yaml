# Two servers behind nginx, on a Citus coordinator with two workers. Set TRACEDESK_SECRET_KEY, in a .env file.
# The database nodes trust each other and the servers, so nothing else may join the `inside` network.
name: tracedesk-citus

x-node: &node
  image: citusdata/citus:14.0
  restart: unless-stopped
  shm_size: 512m
  # Statements and error details can quote trace content, so they stay out of the log.
  command: >-
    postgres -c shared_buffers=256MB -c max_connections=300 -c random_page_cost=1.1
    -c log_error_verbosity=terse -c log_min_error_statement=panic
  environment: {POSTGRES_HOST_AUTH_METHOD: trust}
  networks: [inside]
  healthcheck:
    test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
    interval: 2s
    retries: 60

x-tracedesk: &tracedesk
  build: {context: ../.., dockerfile: infra/deploy/Containerfile}
  cap_drop: [ALL]
  environment:
    TRACEDESK_DATABASE_URL: postgresql://postgres@coordinator/postgres
    TRACEDESK_SECRET_KEY: ${TRACEDESK_SECRET_KEY:?}
    TRACEDESK_URL: ${TRACEDESK_URL:-http://127.0.0.1:4318}
    TRACEDESK_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16

x-server: &server
  <<: *tracedesk
  restart: unless-stopped
  stop_grace_period: 20s
  networks: [inside, default]
  depends_on:
    distribute: {condition: service_completed_successfully}

services:
  coordinator: {<<: *node, volumes: [coordinator:/var/lib/postgresql]}
  worker-1: {<<: *node, volumes: [worker-1:/var/lib/postgresql]}
  worker-2: {<<: *node, volumes: [worker-2:/var/lib/postgresql]}

  join:
    image: citusdata/citus:14.0
    networks: [inside]
    entrypoint: [psql, "postgresql://postgres@coordinator/postgres", --set=ON_ERROR_STOP=1]
    command:
      - --command=SELECT citus_set_coordinator_host('coordinator')
      - --command=SELECT citus_add_node('worker-1', 5432)
      - --command=SELECT citus_add_node('worker-2', 5432)
    depends_on:
      coordinator: {condition: service_healthy}
      worker-1: {condition: service_healthy}
      worker-2: {condition: service_healthy}

  distribute:
    <<: *tracedesk
    command: [db, distribute]
    networks: [inside]
    depends_on:
      join: {condition: service_completed_successfully}

  server-1: *server
  server-2: *server

  proxy:
    image: nginx:1.28
    restart: unless-stopped
    volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf:ro]
    ports: ["127.0.0.1:4318:4318"]
    depends_on: [server-1, server-2]

networks:
  inside: {internal: true}

volumes:
  coordinator:
  worker-1:
  worker-2:
