"""What the demo prints."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import click

from streamer.cli.alerts import print_alerts
from streamer.cli.output import sparkline, table
from streamer.ingest.formats import native
from streamer.ingest.sources import synthetic
from streamer.monitor import Monitor
from streamer.rows import Watch
from streamer.scoring.scorer import Scorer
from streamer.web.app import PortError, serve


def show_demo(monitor: Monitor, folder: Path) -> None:
    def heading(text: str) -> None:
        click.secho(f"\n{text}", bold=True, underline=True)

    feed = folder / "synthetic feed.jsonl"
    feed.write_bytes(b"\n".join(map(native.encode, synthetic.history(int(time.time())))))
    monitor.add_watches(Watch("app", "app OR login OR update"), Watch("food", 'coffee OR lunch OR "ice cream"'))
    click.echo(
        f"Sent {monitor.run(feed).posts:,} synthetic posts, three years of an invented town's feed, "
        "through the pipeline."
    )
    heading("Mood over the last four days")
    click.echo(sparkline([row.mean for row in monitor.mood(by="hour", since="4d")], width=100))
    heading("Alerts")
    print_alerts(monitor.alerts(since="7d"))
    heading("Rising now")
    table(monitor.rising(limit=5), "term count expected mean")
    heading("Cycles, found unasked")
    table(monitor.cycles(limit=6), "term name period_days strength peak next_peak")


def keep_serving(monitor: Monitor) -> None:
    """The dashboard, with the feed still flowing."""
    stop, scorer = Event(), Scorer()
    with ThreadPoolExecutor(1) as thread:
        flowing = thread.submit(monitor.run, synthetic.LIVE_ADDRESS, scorer=scorer, stop=stop)
        try:
            click.echo()
            serve(monitor, scorer, port=8000)
        except PortError:
            serve(monitor, scorer, port=0)
        finally:
            stop.set()
    flowing.result()
