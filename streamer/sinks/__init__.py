"""The way out: webhooks, chat, mail, Kafka, files and plots. Users' text stays text in each."""
