"""The service: Kafka in, state in Redis, Kafka out."""
