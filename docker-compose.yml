# Copy .env.example to .env first. docs/operations.md has the rest.

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging:
    driver: local

x-settings: &settings
  KERNELGRADE_DATABASE_URL: postgresql://kernelgrade:${POSTGRES_PASSWORD:?set it in .env}@${POSTGRES_HOST:-postgres}:5432/kernelgrade
  KERNELGRADE_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@${REDIS_HOST:-redis}:6379/0
  KERNELGRADE_PROBLEM_DIRS: /srv/problems
  KERNELGRADE_TIME_SCALE: ${KERNELGRADE_TIME_SCALE:-1}
  KERNELGRADE_CONCURRENCY: ${KERNELGRADE_CONCURRENCY:-}
  KERNELGRADE_LOG_FORMAT: json

x-kernelgrade: &kernelgrade
  <<: *confined
  build: .
  user: "10000:10000"
  init: true
  environment: *settings
  volumes: ["${PROBLEMS_DIR:-./extra-problems}:/srv/problems:ro"]
  tmpfs: ["/tmp:size=64m,mode=1777"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

# Docker's default seccomp profile allows Landlock and seccomp, which are all that the sandbox needs.
x-worker: &worker
  <<: *kernelgrade
  command: [kernelgrade, worker]
  environment:
    <<: *settings
    KERNELGRADE_DEVICE: gpu
  # A job loads the libraries that it builds in here. Tensors are shared by memfd, so /dev/shm can stay small.
  tmpfs: ["/tmp:exec,size=2g,mode=1777"]
  pids_limit: 2048
  # SIGTERM lets the running submission finish, and the virtual GPU may give one nine minutes.
  stop_grace_period: 10m
  healthcheck:
    test: [CMD, kernelgrade, worker, --check]
    interval: 30s
    timeout: 20s
    retries: 3
    start_period: 3m

x-nvidia: &nvidia
  driver: nvidia
  capabilities: [gpu]

services:
  postgres:
    <<: *confined
    image: postgres:15-bookworm
    user: postgres
    command: [postgres, -c, max_connections=500]
    environment:
      POSTGRES_USER: kernelgrade
      POSTGRES_DB: kernelgrade
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    tmpfs: ["/run/postgresql:mode=1777", "/tmp:mode=1777"]
    shm_size: 256m
    stop_grace_period: 1m
    healthcheck:
      # By TCP, since the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, kernelgrade]
      interval: 5s
      timeout: 5s
      retries: 5
      start_period: 1m

  # A message only wakes a worker, so Redis keeps nothing on disk.
  redis:
    <<: *confined
    image: redis:7.2-bookworm
    user: redis
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    tmpfs: [/data]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      timeout: 5s
      retries: 5

  # The image makes POSTGRES_USER a superuser. This takes that away before the site starts, and leaves it to
  # kernelgrade_admin, who has no password and so can sign in only inside the postgres container.
  migrate:
    <<: *kernelgrade
    command: [kernelgrade, database, migrate, --drop-superuser]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *kernelgrade
    command: [kernelgrade, web, --host, 0.0.0.0, --port, "8000"]
    env_file: .env
    ports: ["${WEB_ADDRESS:-127.0.0.1:8000}:8000"]
    # Each open event stream is a file.
    ulimits:
      nofile: 65536
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]
      interval: 10s
      timeout: 10s
      retries: 3
      start_period: 1m

  # Each worker has a user id of its own. The kernel counts a user's threads across all containers, so with
  # a shared one the other workers would use up a job's limit.
  worker-cpu:
    <<: *worker
    profiles: [cpu]
    user: "10001:10001"
    environment:
      <<: *settings
      KERNELGRADE_DEVICE: cpu

  worker-gpu0:
    <<: *worker
    profiles: [gpu0]
    user: "10010:10010"
    deploy: {resources: {reservations: {devices: [{<<: *nvidia, device_ids: ["0"]}]}}}

  worker-gpu1:
    <<: *worker
    profiles: [gpu1]
    user: "10011:10011"
    deploy: {resources: {reservations: {devices: [{<<: *nvidia, device_ids: ["1"]}]}}}

  worker-gpu2:
    <<: *worker
    profiles: [gpu2]
    user: "10012:10012"
    deploy: {resources: {reservations: {devices: [{<<: *nvidia, device_ids: ["2"]}]}}}

  worker-gpu3:
    <<: *worker
    profiles: [gpu3]
    user: "10013:10013"
    deploy: {resources: {reservations: {devices: [{<<: *nvidia, device_ids: ["3"]}]}}}

  worker-gpu4:
    <<: *worker
    profiles: [gpu4]
    user: "10014:10014"
    deploy: {resources: {reservations: {devices: [{<<: *nvidia, device_ids: ["4"]}]}}}

  worker-gpu5:
    <<: *worker
    profiles: [gpu5]
    user: "10015:10015"
    deploy: {resources: {reservations: {devices: [{<<: *nvidia, device_ids: ["5"]}]}}}

  worker-gpu6:
    <<: *worker
    profiles: [gpu6]
    user: "10016:10016"
    deploy: {resources: {reservations: {devices: [{<<: *nvidia, device_ids: ["6"]}]}}}

  worker-gpu7:
    <<: *worker
    profiles: [gpu7]
    user: "10017:10017"
    deploy: {resources: {reservations: {devices: [{<<: *nvidia, device_ids: ["7"]}]}}}

volumes:
  database:

networks:
  default:
    ipam:
      # Fixed, so that KERNELGRADE_TRUSTED_PROXIES stays right.
      config: [{subnet: "${SUBNET:-172.29.200.0/24}"}]
