"""Writes the command reference from the help texts."""

import click

from streamer.cli import moodwatch

WIDTH = {"terminal_width": 110, "max_content_width": 110}
OPENING = """# Commands

This page lists every command and its options, as `--help` prints them. The [tutorial](tutorial.md) shows the main ones
at work. The exit status is 0 for success, 1 for failure and 2 for wrong usage.
"""


def commands(command=moodwatch, parent=None):
    context = click.Context(command, parent, command.name, **command.context_settings | WIDTH)
    if not isinstance(command, click.Group):
        yield context
    for child in getattr(command, "commands", {}).values():
        yield from commands(child, context)


def reference():
    sections = [
        f"## {context.command_path.removeprefix('moodwatch ')}\n\n```text\n{context.get_help()}\n```\n"
        for context in commands()
    ]
    return "\n".join([OPENING, *sections])


if __name__ == "__main__":
    print(reference(), end="")
