"""What is watched, and the alerts that it raises."""
