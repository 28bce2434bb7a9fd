import httpx
import pytest

from tests.support import call, site, write
from tests.support.site import POSTS


@pytest.fixture(scope="session")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    call("run", write(folder / "feed.jsonl", POSTS), "--db", folder / "m.db")
    return folder / "m.db"


@pytest.fixture(scope="session")
def client(db):
    with site.serving(db) as url, httpx.Client(base_url=url, timeout=60) as client:
        yield client
