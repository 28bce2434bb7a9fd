from streamer import Monitor, Watch
from tests.support import ask, call, feed, spawn, step, write


def test_edit_changes_only_what_is_given(tmp_path):
    def after(*arguments):
        call("watch", *arguments, "--db", tmp_path / "m.db")
        with Monitor(tmp_path / "m.db") as monitor:
            return monitor.watch("bags")

    first = Watch("bags", "bag", 2, ("Bot",), kinds=("mood",), direction="down", severity="medium")
    choices = ["--kind", "mood", "--direction", "down", "--severity", "medium"]
    assert after("add", "bags", "bag", "--false-alarms", 2, "--mute", "Bot", *choices) == first
    assert after("edit", "bags", "--mute", "spam").muted == ("Bot", "spam")
    last = after("edit", "bags", "bag OR luggage", "--unmute", "@bot", "--kind", "any", "--direction", "any")
    assert last == Watch("bags", "bag OR luggage", 2, ("spam",), severity="medium")
    assert spawn("watch", "edit", "nothing", "x", "--db", tmp_path / "m.db").returncode == 1


def test_a_config_file_says_what_it_overrides_and_keeps_mutes_and_acknowledgements(tmp_path):
    db, config = ("--db", tmp_path / "m.db"), tmp_path / "moodwatch.toml"
    config.write_text('[watches]\nstops = "stop OR station"')
    call("watch", "add", "stops", "stop", "--mute", "bot", *db)
    call("run", posts := write(tmp_path / "feed.jsonl", feed(50, mood=step(48, -0.7))), *db)
    with Monitor(db[1]) as monitor:
        seen = monitor.acknowledge(monitor.alerts(watch="stops")[0].id)
    first, second = (spawn("run", posts, "--config", config, *db).stderr for _ in range(2))
    assert "the config file overrides the stored watch stops: query was stop, and is now stop OR station\n" in first
    assert "overrides" not in second
    assert ask("watch", "list", *db)[1]["muted"] == ["bot"]
    assert [(row["id"], bool(row["acknowledged_at"])) for row in ask("alerts", "--watch", "stops", *db)] == [
        (seen.id, True)
    ]


def test_a_snooze_shows_in_status_until_it_is_ended(tmp_path):
    db = ("--db", tmp_path / "m.db")
    call("watch", "add", "bags", "bag", *db)
    call("snooze", "2h", "--watch", "bags", *db)
    assert "The watch bags is snoozed until" in call("status", *db)
    call("snooze", "off", "--watch", "bags", *db)
    assert "snoozed" not in call("status", *db)
    assert spawn("snooze", "2h", "--target", "typo", *db).returncode == 2
