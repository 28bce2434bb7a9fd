"""The tutorial's posts: riders of Larkspoke, a bike-hire service whose locks fail in one city. All of it is made up."""

import csv
import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from analyzers.series.columns import DAY, HOUR
from streamer.ingest.sources.synthetic import arrivals

COLUMNS = ("id", "created_at", "author", "text", "city", "plan")
POSTS_A_DAY, RIDERS = 600, 6000
LENGTH_SECONDS = 21 * DAY + 18 * HOUR  # it ends in the riders' early evening
TROUBLE_SECONDS, TROUBLE_SHARE = 6 * HOUR, 0.85  # before the end, and of that city's posts
CITIES = ("Ashwater Bay", "Brindlemouth", "Corvale")
TROUBLED_CITY = "Brindlemouth"
PLANS = ("monthly", "monthly", "day pass")
SEED = 3  # with some seeds, chance raises a second alert in the quiet weeks

# In a template, {name} is any one of these, and [a|b] is a or b.
PARTS = {
    "us": "Larkspoke|Larkspoke|@larkspoke",
    "place": "the station|the old market|the library|the harbour|the hospital|the college|the town hall|the stadium"
    "|Mill Lane|Castle Street|the north gate|the ferry",
    "trip": "to work|home|to class|along the river|across town|to the gym|to the shops|through the park",
    "minutes": "5|10|12|15|20|25|30|40",
}
PRAISE = (
    "[Lovely|Great|Beautiful] ride {trip} on a {us} bike[ today|, such a treat| 🚲|!]",
    "The new {us} e-bikes are [brilliant|so much fun|a joy], only {minutes} minutes {trip}",
    "[Thanks|Thank you|Big thanks] {us} for the new dock at {place}[, so handy|!|, love it]",
    "{us} support [sorted my refund|answered me|found my scarf] in {minutes} minutes. [Impressed|Excellent service]",
    "[Love|Really enjoying] my {us} pass, [best|nicest] way to get {trip}",
    "Always a clean bike waiting at {place}. [Well done|Nice work|Good job] {us}",
    "The lock clicks and I'm off {trip}. {us} makes it [so easy|a pleasure]",
    "[Beat the bus|Got there early] from {place} thanks to {us} [😊|and I feel great]",
)
REMARKS = (
    "Taking a {us} bike {trip} from {place}[ today| later|]",
    "Is there a {us} dock near {place}?",
    "{us} is [moving|extending|repainting] the dock at {place} [next week|on Monday|this month]",
    "[Does anyone know if|Wondering if] the {us} pass covers [e-bikes|a second rider|trips over {minutes} minutes]",
    "About {minutes} minutes from {place} by {us}, if you are coming",
    "How do I lock a {us} bike [for a short stop|while I shop] at {place}?",
    "[Three|Four|Six|A dozen] {us} bikes at {place} [right now|at the moment]",
)
GRUMBLES = (
    "No {us} bikes at {place} again. [So annoying|Very frustrating|Ugh]",
    "[Flat tyre|Awful brakes|Horrible wobbly saddle] on my {us} bike, had to walk {trip}",
    "{us} prices went up again, [not happy|what a rip-off|really disappointing]",
    "Battery died {minutes} minutes from {place}. [Poor show|Not good enough], {us}",
    "The dock at {place} is full, so I'm late. [Hate this|Fed up with] {us}",
)
TROUBLE = (
    "{us} bike won't unlock at {place}. [Tried three of them|Been here {minutes} minutes], [useless|so annoying]",
    "[Can't|Cannot] unlock any bike since the {us} update. [Terrible|What a mess|Awful]",
    "The lock is jammed and {us} is still charging me[ 😡|. I want a refund|. Ridiculous]",
    "Every lock at {place} is [broken|dead] after the update. [Furious|Sort it out|Hopeless], {us}",
    "Unlock failed [twice|again|today] and I was charged anyway. [Worst|Horrible] update, {us}",
    "[Missed my train|Late for my shift|Stuck at {place}] because the {us} lock won't open[ 😡|. Awful|]",
)


def _text(template: str, rng: random.Random) -> str:
    chosen = re.sub(r"\[(.*?)\]", lambda found: rng.choice(found[1].split("|")), template)
    return chosen.format_map({name: rng.choice(choices.split("|")) for name, choices in PARTS.items()})


def sample_rows(end: int) -> Iterator[tuple[str, ...]]:
    """The same posts whatever the `end`, so that every reader sees the same story. Only their times move."""
    rng = random.Random(SEED)
    riders = [(f"rider{number:04}", rng.choice(CITIES), rng.choice(PLANS)) for number in range(RIDERS)]
    for number, time in enumerate(arrivals(0, LENGTH_SECONDS, lambda _: POSTS_A_DAY), 1):
        (author, city, plan), age = rng.choice(riders), LENGTH_SECONDS - time
        is_stuck = age <= TROUBLE_SECONDS and city == TROUBLED_CITY and rng.random() < TROUBLE_SHARE
        templates = TROUBLE if is_stuck else rng.choices([PRAISE, REMARKS, GRUMBLES], [0.5, 0.38, 0.12])[0]
        created_at = f"{datetime.fromtimestamp(end - age, UTC):%Y-%m-%dT%H:%M:%SZ}"
        yield f"sample-{number}", created_at, author, _text(rng.choice(templates), rng), city, plan


def write_sample(file: Path, now: float) -> int:
    """Returns the number of posts. They end at the last whole hour, since the alerts of an old feed are not sent."""
    rows = list(sample_rows(int(now) // HOUR * HOUR))
    with file.open("x", encoding="utf-8", newline="") as output:
        csv.writer(output).writerows([COLUMNS, *rows])
    return len(rows)
