"""The dashboard as a real server, and a real browser to look at it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support import HOUR, START, background, eventually, feed, free_port, is_listening, post, step

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def serving(db, *options, **process_options):
    port = free_port()
    with background("serve", "--db", db, "--port", port, *options, **process_options):
        eventually(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"


@contextmanager
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


MARKUP = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script> awful strike'
POSTS = (
    feed(96, mood=step(88))
    + feed(8, 40, lambda _: -0.7, start=START + 88 * HOUR, topic="horrible strike, so")
    + [post(MARKUP, START + 96 * HOUR, author="<b>eve</b>", id="a/b?c")]
)
