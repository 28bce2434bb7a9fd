"""Watches, the job that raises their alerts, and delivery."""
