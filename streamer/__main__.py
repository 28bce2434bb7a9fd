"""`python -m streamer` is the `moodwatch` command."""

from streamer.cli import main

if __name__ == "__main__":
    main()
