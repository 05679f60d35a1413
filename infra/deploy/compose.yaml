# One server and one PostgreSQL. Set POSTGRES_PASSWORD and TRACEDESK_SECRET_KEY, in a .env file beside this one.
name: tracedesk

services:
  database:
    image: postgres:18
    restart: unless-stopped
    shm_size: 512m
    # Statements and error details can quote trace content, so they stay out of the log.
    command: >-
      postgres -c shared_buffers=256MB -c max_wal_size=2GB -c random_page_cost=1.1
      -c log_error_verbosity=terse -c log_min_error_statement=panic
    environment:
      POSTGRES_DB: tracedesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 60

  server:
    build: {context: ../.., dockerfile: infra/deploy/Containerfile}
    restart: unless-stopped
    stop_grace_period: 20s
    read_only: true
    cap_drop: [ALL]
    volumes: [scratch:/tmp]
    ports: ["127.0.0.1:4318:4318"]
    environment:
      TRACEDESK_DATABASE_URL: postgresql://postgres@database/tracedesk
      PGPASSWORD: ${POSTGRES_PASSWORD:?}
      TRACEDESK_SECRET_KEY: ${TRACEDESK_SECRET_KEY:?}
      TRACEDESK_URL: ${TRACEDESK_URL:-http://127.0.0.1:4318}
    depends_on:
      database: {condition: service_healthy}

volumes:
  database:
  scratch:
