import pytest

from streamer import Monitor
from streamer.ingest.sources.sample import sample_rows, write_sample
from tests.support import DAY, HOUR, START, spawn


def test_only_the_times_depend_on_when_it_is_written():
    earlier, later = (list(sample_rows(end)) for end in (START, START + 5 * HOUR))
    assert [row[:1] + row[2:] for row in earlier] == [row[:1] + row[2:] for row in later]
    assert earlier[-1][1].startswith("2025-02-28T23:")
    assert later[-1][1].startswith("2025-03-01T04:")


@pytest.mark.parametrize("end", [START + HOUR, START + 2 * DAY + 9 * HOUR, START + 4 * DAY + 17 * HOUR])
def test_it_raises_one_alert_about_the_locks_at_any_time_of_the_week(tmp_path, scorer, end):
    write_sample(tmp_path / "sample.csv", end)
    with Monitor(tmp_path / "sample.db", create=True) as monitor:
        monitor.run(tmp_path / "sample.csv", scorer=scorer)
        (alert,) = monitor.alerts()
    assert (alert.kind, alert.direction, alert.state, alert.campaign) == ("mood", "down", "open", False)
    assert alert.started_at.timestamp() == pytest.approx(end - 6 * HOUR, abs=HOUR)
    assert "update" in alert.terms[:3]


def test_a_file_that_exists_is_left_alone(tmp_path):
    (mine := tmp_path / "posts.csv").write_text("mine")
    done = spawn("sample", mine)
    assert (done.returncode, "File exists" in done.stderr, mine.read_text()) == (1, True, "mine")
