"""Follows the tutorial as a reader does. Set MOODWATCH to test another install's command, such as a wheel's."""

import json
import os
import re
import shlex
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.support import COMMAND, background, eventually, free_port, is_listening

PAGE = Path(__file__).parents[2] / "docs/tutorial.md"
SETS_UP = re.compile("pip install|docker run")  # the test's own environment and broker stand in for these
ALERT = r"all: mood fell from \+0\.[34]\d to (-0\.\d|\+0\.[01])\d"

# For each output on the page, in order: what the text around it relies on. The page and the product must both show it.
CLAIMS = [
    [r"wrote 13,127 made-up posts", r"^id,created_at,author,text,city,plan$", r"^sample-1,.*,rider0993,Beautiful ride"],
    [ALERT, r"stored 13,127 new posts"],
    [
        ALERT + r"  \[mood, (medium|high), open, \w+\]",
        r"Themes that grew: .*update",
        r"Words: (?=.*update)(?=.*unlock)",
        "About: ",
    ],
    [r"posts change  mean change  theme\n.*lock"],
    [r"update .* 0 +0\.00% .*\nupdate .* [1-9]\d* .* -0\.\d\d"],
    [r"score +text\n.* -0\.9\d .*(?i:lock)"],
    [r"Brindlemouth .*lock", r"Corvale", r"Ashwater Bay"],
    [
        r"locks: mood fell .*\[mood, high, open, \w+, incident",
        r"locks: posts rose .*\[volume, low, open, \w+, incident",
    ],
    [r"stored 0 new posts"],
    [r"Subject: \[moodwatch\] locks: mood fell", r"Also locks: posts rose", "Also " + ALERT],
    [r"^me +sent$"],
    [r"wrote week\.html"],
    [r"Subject: \[moodwatch\] Mood of all posts", r"There were \d+ posts"],
    [r"published 13,127", ALERT, r"stored 13,127 new posts"],
    [r"stored 1 new post"],
]


def shell(script):
    command = shlex.quote(os.environ["MOODWATCH"]) if os.environ.get("MOODWATCH") else shlex.join(COMMAND)
    # Only at a command's start, so that file names stay as they are.
    script = re.sub(r"(?m)(^|\| )moodwatch ", lambda found: f"{found[1]}{command} ", script)
    return ["bash", "-eo", "pipefail", "-c", re.sub("^python ", f"{shlex.quote(sys.executable)} -u ", script)]


def output_of(script):
    done = subprocess.run(
        shell(script), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}"
    return done.stdout


def follow(page, broker):
    """Runs the page's commands in the current folder. Yields each output that it shows, with the real one."""
    mail_port, web_port, mail = free_port(), free_port(), Path("mail.log")
    page = page.replace("localhost:9092/larkspoke", f"{broker.address}/larkspoke-{uuid.uuid4().hex[:8]}")
    page = page.replace("127.0.0.1:8025", f"127.0.0.1:{mail_port}").replace("--port 8000", f"--port {web_port}")
    printed = ""
    with ExitStack() as stack:
        for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
            if language == "text":
                yield block, printed
            elif language == "mail":
                yield block, mail.read_text().rpartition("MESSAGE FOLLOWS")[2]
            elif SETS_UP.search(block):
                continue
            elif "aiosmtpd" in block:
                stack.enter_context(background(command=shell(block), stdout=stack.enter_context(mail.open("w"))))
                eventually(lambda: is_listening(mail_port))
            elif "moodwatch serve" in block:
                with background(command=shell(block)):
                    eventually(lambda: is_listening(web_port), seconds=120)
                    assert (
                        httpx.get(f"http://127.0.0.1:{web_port}/api/alerts", timeout=60).json()[-1]["state"] == "open"
                    )
            else:
                assert not re.search(":9092|:8025", block), "only servers that this test started may be reached"
                printed = output_of(block)


def rows_of(arguments):
    return list(map(json.loads, output_of(f"moodwatch {arguments} --json 2>/dev/null").splitlines()))


def test_the_tutorial_goes_as_it_says(broker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("MOODWATCH_")]:
        monkeypatch.delenv(name)
    if os.environ.get("MOODWATCH"):  # or the checkout's code would stand in for the installed code
        monkeypatch.delenv("PYTHONPATH", raising=False)

    outputs = list(follow(PAGE.read_text(encoding="utf-8"), broker))
    for (shown, real), claims in zip(outputs, CLAIMS, strict=True):
        for claim in claims:
            assert re.search(claim, shown, re.MULTILINE), f"the page lacks {claim}:\n{shown}"
            assert re.search(claim, real, re.MULTILINE), f"the output lacks {claim}:\n{real}"

    troubled, *others = sorted(rows_of("compare --field city --since 24h"), key=lambda row: row["mean"])
    assert troubled["name"] == "Brindlemouth"
    assert troubled["high"] < min(row["low"] for row in others)
    lower, higher = sorted(rows_of("compare --field plan --since 24h"), key=lambda row: row["mean"])
    assert lower["high"] > higher["low"]
    alerts = {(row["watch"], row["kind"]): row for row in rows_of("alerts") if row["state"] == "open"}
    assert alerts["locks", "mood"]["detected_at"] < alerts["all", "mood"]["detected_at"]
    assert len({row["incident"] for row in alerts.values()}) == 1
    mail = Path("mail.log").read_text()
    assert (mail.count("MESSAGE FOLLOWS"), mail.count("Content-Disposition: attachment")) == (3, 1)
    assert "mood fell" in Path("week.html").read_text(encoding="utf-8")
