from tests.support import ask, call, feed, spawn, write


def test_pgbouncer_works_in_session_mode_and_is_refused_in_one_line_in_transaction_mode(postgres, pgbouncer, tmp_path):
    path, url = write(tmp_path / "feed.jsonl", posts := feed(3)), postgres.new_database()
    with pgbouncer(url, "transaction") as pooled:
        done = spawn("run", path, "--db", pooled)
    assert (done.returncode, ["pool_mode = session" in line for line in done.stderr.splitlines()]) == (1, [True])
    with pgbouncer(url, "session") as pooled:
        call("run", path, "--db", pooled)
        assert ask("status", "--db", pooled)[0]["posts"] == len(posts)
