# Set-up is in docs/operations.md. Nothing here has a default secret.
name: toolvouch

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-registry: &registry
  <<: *confined
  build: .
  user: node
  tmpfs: [/tmp]
  mem_limit: 512m
  stop_grace_period: 15s
  ulimits:
    nofile: 65536

x-replica: &replica
  <<: *registry
  profiles: [postgres]
  environment:
    TOOLVOUCH_DATABASE: postgres://toolvouch@postgres/toolvouch
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
    TOOLVOUCH_BEHIND_PROXY: 10.74.65.10
    TOOLVOUCH_URL: ${TOOLVOUCH_URL:-}
  depends_on:
    postgres:
      condition: service_healthy

services:
  # The default: one registry on SQLite, for this host alone or for a TLS proxy on it.
  registry:
    <<: *registry
    profiles: ['', sqlite]
    environment:
      TOOLVOUCH_DATA: /data
      # The published port arrives from the network's gateway.
      TOOLVOUCH_BEHIND_PROXY: ${TOOLVOUCH_BEHIND_PROXY:-10.74.65.1}
      TOOLVOUCH_URL: ${TOOLVOUCH_URL:-}
    ports: ['127.0.0.1:7465:7465']
    volumes: ['registry:/data']

  # `--profile postgres`: PostgreSQL, two replicas and a TLS proxy. docs/nginx.conf names these addresses.
  postgres:
    <<: *confined
    profiles: [postgres]
    image: postgres:17-bookworm
    user: postgres
    environment:
      POSTGRES_USER: toolvouch
      # PostgreSQL's image refuses to create a database with an empty one.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    tmpfs: [/tmp, '/var/run/postgresql:mode=1777']
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, toolvouch]
      interval: 5s
      start_period: 30s

  replica-1:
    <<: *replica
    networks:
      default:
        ipv4_address: 10.74.65.11

  replica-2:
    <<: *replica
    networks:
      default:
        ipv4_address: 10.74.65.12

  proxy:
    <<: *confined
    profiles: [postgres]
    image: nginx:stable-alpine
    user: nginx
    entrypoint: [nginx, -e, stderr, -c, /etc/toolvouch/nginx.conf]
    command: []
    tmpfs: [/tmp]
    ulimits:
      nofile: 65536
    ports: ['443:8443']
    networks:
      default:
        ipv4_address: 10.74.65.10
    volumes:
      - ./docs/nginx.conf:/etc/toolvouch/nginx.conf:ro
      - ${TOOLVOUCH_TLS_FOLDER:-/etc/toolvouch/tls}:/etc/toolvouch/tls:ro
    healthcheck:
      test: [CMD, curl, --fail, --silent, --insecure, 'https://127.0.0.1:8443/readyz']
      interval: 10s
    depends_on:
      replica-1:
        condition: service_healthy
      replica-2:
        condition: service_healthy

networks:
  default:
    ipam:
      config:
        - subnet: 10.74.65.0/24
          gateway: 10.74.65.1
          ip_range: 10.74.65.128/25

volumes:
  registry:
  postgres:
