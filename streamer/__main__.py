"""`python -m streamer` is the `moodwatch` command."""

from streamer.cli import main

main()
