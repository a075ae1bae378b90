# The API, any number of workers, Redis and an S3 store. docs/deploying.md has the steps.

name: kiln

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges=true]
  networks: [backend]
  logging: { driver: local }

x-kiln: &kiln
  <<: *service
  init: true
  # Kiln finishes the jobs in hand before it stops.
  stop_grace_period: 5m
  # Any of Kiln's settings may stand beside the two secrets.
  env_file: [{ path: .env, required: false }]
  environment:
    KILN_PORT: "8080"
    KILN_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env as docs/deploying.md shows}@redis:6379
    KILN_S3_URL: http://kiln:${S3_SECRET:?set it in .env as docs/deploying.md shows}@store:8333/kiln
  depends_on:
    redis: { condition: service_healthy }
    store: { condition: service_healthy }

x-health: &health
  interval: 10s
  timeout: 10s
  start_period: 2m

services:
  api:
    <<: *kiln
    build: { context: ., target: api }
    command: [serve]
    ports: ["${PUBLISH:-127.0.0.1:8080}:8080"]
    networks: [backend, outside]
    healthcheck:
      <<: *health
      test:
        - CMD
        - node
        - -e
        - fetch(`http://127.0.0.1:$${process.env.KILN_PORT}/healthz`).then(({ ok }) => process.exit(+!ok))

  worker:
    <<: *kiln
    build:
      context: .
      target: worker
      args: [LANGUAGE_PACKAGES]
    command: [worker]
    scale: ${WORKERS:-1}
    security_opt:
      - no-new-privileges=true
      # Docker's own profile refuses new namespaces, mount and pivot_root.
      - seccomp=deploy/seccomp.json
      # docker-default denies every mount.
      - apparmor=unconfined
      # The kernel gives a sandbox no /proc of its own while parts of the container's are covered.
      - systempaths=unconfined
    # Programs run from here, and Docker's default for a tmpfs is noexec.
    tmpfs: ["/tmp:exec,mode=1777"]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, 'find "$$KILN_DATA_DIR/heartbeat" -newermt "10 seconds ago" | grep -q .']

  redis:
    <<: *service
    image: redis:7.2-bookworm
    user: redis
    command: >-
      redis-server --port 6379 --dir /data --requirepass "${REDIS_PASSWORD}"
      --appendonly yes --appendfsync always --save "" --maxmemory-policy noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: [redis:/data]
    healthcheck:
      <<: *health
      # redis-cli exits with 0 even while Redis answers that it is still loading.
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -qx PONG]

  store:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    user: seaweed
    # The image's script would add options of its own.
    entrypoint: [weed]
    # Only the S3 gateway asks for the secret, so the other servers stay on loopback.
    command: >-
      -logtostderr server -dir=/data -ip=127.0.0.1
      -master.port=9333 -master.volumeSizeLimitMB=256 -master.telemetry=false
      -volume.port=8080 -volume.max=0 -volume.preStopSeconds=0 -filer.port=8888
      -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0 -s3.iam=false
    environment:
      AWS_ACCESS_KEY_ID: kiln
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET}
    volumes: [store:/data]
    stop_grace_period: 1m
    healthcheck:
      <<: *health
      # For some 15 seconds it answers, and yet holds back every write but a new store's first.
      test:
        - CMD
        - curl
        - -fsS
        - --fail-early
        - http://127.0.0.1:8333/healthz
        - http://127.0.0.1:9333/dir/assign
        - http://127.0.0.1:9333/dir/assign

networks:
  backend: { internal: true }
  outside:

volumes:
  redis:
  store:
