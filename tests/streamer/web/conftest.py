import httpx
import pytest
from playwright.sync_api import expect

from tests.conftest import unavailable
from tests.support import call, site, write
from tests.support.site import POSTS

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    call("run", write(folder / "feed.jsonl", POSTS), "--db", folder / "m.db")
    return folder / "m.db"


@pytest.fixture(scope="session")
def client(db):
    with site.serving(db) as url, httpx.Client(base_url=url, timeout=60) as client:
        yield client


@pytest.fixture
def new_page():
    """Opens pages in Tokyo. No script of theirs may fail, and none from a post may run."""
    if not site.CHROMIUM:
        unavailable("no Chromium on the PATH")
    with site.browser() as browser:
        pages, errors = [], []

        def make(url, **options):
            pages.append(
                page := browser.new_page(base_url=url, **{"timezone_id": "Asia/Tokyo", "locale": "en-GB"} | options)
            )
            page.set_default_timeout(60_000)
            page.on(
                "console",
                lambda said: said.type == "error" and "Failed to load" not in said.text and errors.append(said.text),
            )
            page.on("pageerror", lambda error: errors.append(error))  # Playwright cannot wrap a built-in
            return page

        yield make
        assert (errors, [page.evaluate("window.hacked") for page in pages]) == ([], [None] * len(pages))


@pytest.fixture
def page(store, new_page):
    """The dashboard of an empty store of each kind."""
    with site.serving(store.address) as url:
        page = new_page(url)
        page.site = url
        yield page
