"""Input and output that several packages share: text from a file's bytes, and clients of a Kafka cluster."""
