# Bluesky, through Kafka, to a dashboard at http://localhost:8000. docs/operations.md has the commands.
name: moodwatch

x-moodwatch: &moodwatch
  image: moodwatch
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  volumes: ["store:/data"]
  environment: &settings
    MOODWATCH_DB: ${MOODWATCH_DB:-/data/moodwatch.db}
    MOODWATCH_LOG_FORMAT: json
    PGPASSWORD: ${POSTGRES_PASSWORD:-}

services:
  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_RETENTION_HOURS: 24
    healthcheck:
      test: ["CMD", "/opt/kafka/bin/kafka-topics.sh", "--bootstrap-server", "localhost:9092", "--list"]
      interval: 10s
      retries: 12

  publisher:
    <<: *moodwatch
    command: ["publish", "bluesky://", "kafka://kafka:9092/posts", "--partitions", "4"]
    depends_on: { kafka: { condition: service_healthy } }

  workers:
    <<: *moodwatch
    command: ["run", "kafka://kafka:9092/posts", "--workers", "2"]
    depends_on: [publisher]

  dashboard:
    <<: *moodwatch
    command: ["serve", "--host", "0.0.0.0"]
    environment:
      <<: *settings
      MOODWATCH_TOKEN: ${MOODWATCH_TOKEN:?set it to a long random text}
    ports: ["127.0.0.1:8000:8000"]
    depends_on: [workers]

  postgres:
    profiles: [postgres]
    image: postgres:17
    restart: unless-stopped
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: moodwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-} # the server refuses to start without one

volumes: { store: {}, kafka: {}, postgres: {} }
