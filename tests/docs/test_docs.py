import re
import shlex
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import streamer
from streamer.config import Config
from streamer.ingest.formats import native
from streamer.ingest.sources import synthetic
from tests.docs.reference import commands, reference
from tests.support import CASES, ask, call, feed, write

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_OWN_TESTS = ("tutorial.md", "recipes.md")
NEEDS_A_SERVER = re.compile("://|hf:|serve|--follow|demo")


def blocks(language):
    return [
        block
        for page in PAGES
        if page.name not in WITH_OWN_TESTS
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    ]


def test_the_command_reference_is_up_to_date():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == reference(), "run `make docs`"
    assert all("Example: moodwatch" in context.get_help() for context in commands())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_links_between_pages_lead_somewhere():
    links = [
        (page.parent / name if name else page, anchor)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 10
    assert [
        (file, anchor) for file, anchor in links if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


def test_the_architecture_page_names_files_that_exist():
    names = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"))
    assert len(names) > 30
    assert [name for name in names if not any((ROOT / top / name).exists() for top in ("", "streamer"))] == []


@pytest.mark.parametrize("kind", [streamer.Monitor, streamer.Scorer])
def test_every_public_method_has_a_docstring(kind):
    public = {name: member.__doc__ for name, member in vars(kind).items() if not name.startswith("_")}
    assert len(public) > 4
    assert [name for name, text in public.items() if not text] == []


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("feed.jsonl").write_bytes(b"\n".join(map(native.encode, list(synthetic.history(int(time.time())))[-5000:])))
    Path("posts.csv").write_text("text\nhello\n")
    Path("labelled.csv").write_text(
        "text,label\n" + "".join(f"{post['text']},{number % 2}\n" for number, post in enumerate(feed(0.3)))
    )
    write(Path("export.jsonl"), [{"post": {"body": "hello", "when": "2026-03-04"}}])
    shutil.copy(CASES / "exports/posts.xlsx", "reviews.xlsx")
    call("sample", "sample.csv")
    call("run", "feed.jsonl", "sample.csv")
    for post in (corrected := ask("posts", "city:Corvale", "--limit", 40)):
        call("correct", post["id"], post["label"])
    lines = [
        line.replace(" ID ", f" {corrected[0]['id']} ")
        for block in blocks("sh")
        for line in block.replace("\\\n", "").splitlines()
        if line.startswith("moodwatch ")
    ]
    for line in lines:
        call(*shlex.split(line, comments=True)[1:], *["--help"] * bool(NEEDS_A_SERVER.search(line)))
    with closing(sqlite3.connect("moodwatch.db")) as db:
        answers = [db.execute(sql).fetchall() for block in blocks("sql") for sql in block.split(";")]
    assert all(answers[:2])
    for block in blocks("python"):
        exec(block, {})
    assert len(lines) > 10


@pytest.mark.parametrize(
    "text", blocks("toml") + [path.read_text() for path in ROOT.glob("deploy/*.toml")], ids=lambda text: text[:12]
)
def test_the_example_configs_load(tmp_path, monkeypatch, text):
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "https://example.com" if name.endswith("URL") else "c2VjcmV0")
    (tmp_path / "example.toml").write_text(text)
    config = Config.read(tmp_path / "example.toml")
    assert config.watch_list() or config.reports
    assert len(config.destinations()) == len(config.targets)
