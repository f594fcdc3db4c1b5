# A Prefect server on PostgreSQL, with a worker for each pool. The UI is at http://127.0.0.1:4200.
#
#   export STUDY=/srv/study POSTGRES_PASSWORD=... PREFECT_LOGIN=name:password
#   docker compose -f deploy/compose.yaml up --build --detach
name: mediastance

x-image: &image
  build: { context: .., dockerfile: deploy/Dockerfile }
  init: true
  restart: unless-stopped

x-client: &client
  <<: *image
  environment:
    PREFECT_API_URL: http://server:4200/api
    PREFECT_API_AUTH_STRING: ${PREFECT_LOGIN:?set it to name:password}
  volumes:
    - ${STUDY:?set it to the workspace directory}:/study
    - downloads:/home/mediastance/.cache

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 5s

  server:
    <<: *image
    command: prefect server start --host 0.0.0.0
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${POSTGRES_PASSWORD}@database/prefect
      # Whoever can use the API can run code on the workers.
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_LOGIN}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      # A lease kept in memory is lost in a restart, and the nightly run's one slot would then stay occupied.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
    volumes:
      - server:/home/mediastance/.prefect
    ports:
      - 127.0.0.1:4200:4200
    depends_on:
      database: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 10s
      start_period: 2m

  deploy:
    <<: *client
    restart: "no"
    command:
      - sh
      - -ec
      - |
        prefect work-pool create cpu --type process --overwrite
        prefect work-pool create gpu --type process --overwrite
        prefect --no-prompt deploy --all --prefect-file /src/deploy/prefect.yaml
    depends_on:
      server: { condition: service_healthy }

  crawler:
    <<: *client
    command: prefect worker start --pool cpu
    depends_on:
      deploy: { condition: service_completed_successfully }

  modeller:
    <<: *client
    command: prefect worker start --pool gpu --limit 1
    depends_on:
      deploy: { condition: service_completed_successfully }
    # Without this line it works on the CPU.
    # gpus: all

volumes:
  database:
  downloads:
  server:
