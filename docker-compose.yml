# A simulated season on the real stack: `docker compose up`, then open http://localhost:8765.
# Nothing here has a password, so every port is published on loopback only.
name: skillstream

x-skillstream: &skillstream
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment:
    SKILLSTREAM_KAFKA: kafka:19092
    SKILLSTREAM_REDIS: redis://redis:6379
    SKILLSTREAM_PREFIX: skillstream-demo
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: on-failure
  depends_on:
    worker: {condition: service_healthy}

services:
  kafka:
    image: apache/kafka:4.2.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 30s
      start_period: 60s

  redis:
    image: redis:7.4
    command: [redis-server, --appendonly, "yes"]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  worker:
    <<: *skillstream
    command: [worker, --preset, football, --metrics, "0.0.0.0:9464"]
    ports: ["127.0.0.1:9464:9464"]
    stop_grace_period: 45s
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:9464/readyz')"]
      interval: 5s
      start_period: 120s

  web:
    <<: *skillstream
    command: [web, --host, 0.0.0.0, --public]
    ports: ["127.0.0.1:8765:8765"]

  feed:
    <<: *skillstream
    command: [demo, --feed-only, --kafka, "kafka:19092", --speed, "240"]

volumes:
  kafka:
  redis:
