# The three secrets come from a file named .env beside this one; see docs/deployment.md.
x-maskbench: &maskbench
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]

x-broker-url: &broker-url "redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}@broker:6379/0"
x-worker-token: &worker-token "${MASKBENCH_WORKER_TOKEN:?set MASKBENCH_WORKER_TOKEN in .env}"

services:
  database:
    image: postgres:15-bookworm
    user: postgres
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: maskbench
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}"
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [store]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, maskbench]
      interval: 5s
      retries: 12

  # It keeps nothing on disk: the server sends lost messages again.
  broker:
    image: redis:7-bookworm
    user: redis
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}"]
    environment:
      REDISCLI_AUTH: "${REDIS_PASSWORD:?set REDIS_PASSWORD in .env}"
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s
      retries: 12

  api:
    <<: *maskbench
    command: [maskbench, serve, --host, 0.0.0.0, --port, "8000", --require-token]
    environment:
      MASKBENCH_DATABASE_URL: "postgresql://maskbench:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@database:5432/maskbench"
      MASKBENCH_BROKER_URL: *broker-url
      MASKBENCH_WORKER_TOKEN: *worker-token
    ports: ["${MASKBENCH_PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: ["api:/data"]
    networks: [default, store]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      database: { condition: service_healthy }
      broker: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/api/v1/health')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *maskbench
    command: [maskbench, worker, --server, "http://api:8000", --slots, "${MASKBENCH_SLOTS:-1}", --health-file, /tmp/alive]
    environment:
      MASKBENCH_BROKER_URL: *broker-url
      MASKBENCH_TOKEN: *worker-token
    volumes: ["builds:/data"]
    # Docker's default profiles forbid the namespaces in which bubblewrap confines the compiler.
    security_opt: ["no-new-privileges:true", "seccomp=unconfined", "apparmor=unconfined", "systempaths=unconfined"]
    depends_on:
      api: { condition: service_healthy }
    healthcheck:
      test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]
      interval: 15s
      start_period: 30s

networks:
  store: { internal: true }

volumes:
  database:
  api:
  builds:
