import base64
import time
from pathlib import Path

import pytest
from standardwebhooks import Webhook

from tests.support import HOUR, ask, call, feed, spawn, step, write
from tests.support.servers import webhook

SECRET = "whsec_" + base64.b64encode(b"a secret of thirty-two bytes....").decode()


@pytest.fixture
def fresh(tmp_path):
    """A feed whose mood fell within the last two hours."""
    return write(tmp_path / "fresh.jsonl", feed(50, mood=step(48, -0.7), start=int(time.time()) - 50 * HOUR))


def test_an_alert_is_signed_sent_once_and_leaves_no_secret(fresh, tmp_path, monkeypatch):
    monkeypatch.setenv("MOODWATCH_WEBHOOK_SECRET", SECRET)
    db = tmp_path / "m.db"
    with webhook((500, {}), (429, {"Retry-After": "3"})) as hook:
        logs = "".join(spawn("run", fresh, "--db", db, "--notify", hook.url).stderr for _ in range(2))
    failed, refused, sent = hook.received
    assert Webhook(SECRET).verify(sent.body, sent.headers)["data"]["direction"] == "down"
    assert failed.headers["webhook-id"] == sent.headers["webhook-id"]
    assert sent.at - refused.at >= 3
    assert [(one["state"], one["attempts"]) for one in ask("alerts", "--db", db)[0]["deliveries"]] == [("sent", 3)]
    for trace in (logs.encode(), Path(db).read_bytes()):
        assert b"secret-path" not in trace
        assert SECRET[6:].encode() not in trace


def test_replaying_history_pages_nobody(new_address, tmp_path):
    db = new_address()
    with webhook() as hook:
        call("run", write(tmp_path / "old.jsonl", feed(50, mood=step(48, -0.7))), "--db", db, "--notify", hook.url)
    assert (len(ask("alerts", "--db", db)), hook.received) == (1, [])


def test_a_dead_target_shows_in_status_and_is_tried_again_by_the_next_run(fresh, new_address, tmp_path):
    db, config = new_address(), tmp_path / "moodwatch.toml"
    with webhook((503, {"Retry-After": "11"})) as dead, webhook() as alive, webhook() as other:
        config.write_text(
            f'[targets]\ndead = "{dead.url}"\nalive = "{alive.url}"\nother = "{other.url}"\n'
            '[watches.all]\ntargets = ["dead", "alive"]'
        )
        call("run", fresh, "--db", db, "--config", config)
        assert (len(alive.received), len(other.received)) == (1, 0)
        assert ask("status", "--db", db)[0]["problems"] == ["dead: HTTP 503"]
        time.sleep(1.1)
        call("run", fresh, "--db", db, "--config", config)
    assert (len(dead.received), len(alive.received), ask("status", "--db", db)[0]["problems"]) == (2, 1, [])
