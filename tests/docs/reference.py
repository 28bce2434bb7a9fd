"""Writes the command reference from the help texts."""

import click

from streamer.cli import moodwatch

WIDTH = {"terminal_width": 110, "max_content_width": 110}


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
    return "\n".join(["# Commands\n\nExit status is 0 for success, 1 for failure and 2 for wrong usage.\n", *sections])


if __name__ == "__main__":
    print(reference(), end="")
