# Two Kurir nodes on one machine, at 127.0.0.1:8080 and :8081. See docs/cluster.md.
# The stores have one node each and no TLS, so their ports are not published.
name: kurir

x-kurir: &kurir
  build: ..
  platform: linux/amd64
  restart: unless-stopped
  stop_grace_period: 1m # A handover waits for an heir, and then for attempts and requests.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits:
    nofile: 65536
  depends_on:
    eventstore: {condition: service_healthy}
    clickhouse: {condition: service_healthy}

x-settings: &settings
  KURIR_EVENTSTORE: esdb://eventstore:2113?tls=false
  KURIR_CLICKHOUSE: clickhouse://kurir:${CLICKHOUSE_PASSWORD:?make one with openssl rand -hex 32}@clickhouse:9000/kurir
  KURIR_ADMIN_KEY: ${KURIR_ADMIN_KEY:?make one with openssl rand -hex 32}
  KURIR_MASTER_KEY: ${KURIR_MASTER_KEY:?make one with openssl rand -hex 32, and keep a copy}

services:
  kurir-1:
    <<: *kurir
    environment:
      <<: *settings
      KURIR_ADVERTISE: kurir-1:7070
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["kurir-1:/data"]

  kurir-2:
    <<: *kurir
    environment:
      <<: *settings
      KURIR_ADVERTISE: kurir-2:7070
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["kurir-2:/data"]

  eventstore:
    image: eventstore/eventstore:24.10
    platform: linux/amd64
    restart: unless-stopped
    environment:
      EVENTSTORE_INSECURE: "true"
      EVENTSTORE_RUN_PROJECTIONS: None
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:2113/health/live"]
      interval: 5s
      start_period: 1m
    volumes: ["eventstore:/var/lib/eventstore"]

  clickhouse:
    image: clickhouse/clickhouse-server:25.8
    restart: unless-stopped
    environment:
      CLICKHOUSE_USER: kurir
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?make one with openssl rand -hex 32}
    ulimits:
      nofile: 262144
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      start_period: 1m
    volumes: ["clickhouse:/var/lib/clickhouse"]

volumes:
  kurir-1:
  kurir-2:
  eventstore:
  clickhouse:
