"""Times each feature through each interface, beside its usual peer, on inputs that nothing was tuned to."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed import broker, files, queries, scoring, shapes
from benchmarks.timing import command

PARTS = {
    part.__name__: part
    for part in (
        scoring.analysis,
        scoring.interfaces,
        scoring.training,
        files.runs,
        files.formats,
        shapes.shapes,
        queries.queries,
        broker.backlog,
        broker.live,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
parser.add_argument("--posts", type=int, default=1_000_000, help="in the largest feed")
args = parser.parse_args()
command("demo")  # so that no timing includes compiling
for name in args.parts:
    with tempfile.TemporaryDirectory() as folder:
        PARTS[name](args.data, Path(folder), args.posts)
