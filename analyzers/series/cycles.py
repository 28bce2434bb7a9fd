"""Finds every real cycle in a series, and no harmonic, trend or blip. Times are days since 1970."""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.series.periods import DAILY, LUNAR, MONTHLY, NAMED, QUARTERLY, YEARLY, Period, other
from analyzers.series.rhythm import ranked
from analyzers.series.spectrum import Fit, Grid, fit, grid_of, strongest_lines, without_jump

SIGNIFICANCE = 1e-3  # for each named period of one series; an unnamed one must do ten times better
LEAST_STRENGTH = 0.03
LEAST_PERSISTENCE = 0.25  # of its usual size, in every third of the series; twice this for the year, with its few turns
FEWEST_STEPS = 12
NOISY_HARMONICS = 12  # with more, their noise adds up to much of a cycle's power


class FoundCycle(NamedTuple):
    period: Period
    strength: float
    surprise: float  # -log p
    next_peak: float
    shape: dict[str, float]


def log_scaled(values: Array, known: Array, least: Array | float = 0) -> Array:
    """[series, step]: logs, roughly, so that spikes and growth do not drown the rest.

    Values under `least` stay linear.
    """
    if values.min() < 0:
        return values
    scale = np.maximum(np.maximum(np.median(values[:, known], axis=1), 0.1 * values[:, known].mean(axis=1)) / 2, least)
    return np.asarray(np.log1p(values / (scale[:, None] + 1e-30)))


def _named_periods(grid: Grid) -> list[Period]:
    """Longer cycles are sought in days, and the daily one in hours."""
    return [period for period in NAMED if grid.can_show(period) and (period is DAILY) == (grid.step < 0.9)]


def _free_frequencies(grid: Grid, taken: list[Period]) -> Array:
    """Where an unnamed cycle may be. Those beside a known one's harmonics are left out, as its sidebands."""
    turns = np.arange(len(grid.times) // 2 + 1)
    free = (
        (turns >= other(1).fewest_turns)
        & (turns < len(grid.times) / 2.1)
        & ((grid.step >= 0.9) | (turns > grid.span / 2))
    )
    for period in taken:
        fundamental = grid.span / period.days
        lines = fundamental * np.arange(1, 8 if period is not YEARLY else 33)
        folded = np.abs((lines + len(grid.times) / 2) % len(grid.times) - len(grid.times) / 2)
        width = fundamental / 2 if period is DAILY else max(1.5, 0.06 * fundamental)
        free &= np.abs(turns[:, None] - folded).min(axis=1) > width
    return np.asarray(free)


def screening_scores(grid: Grid) -> Array:
    """For many series at once, roughly the -log p of each one's best cycle."""
    named = [fit(grid, period).surprise() for period in _named_periods(grid)]
    return np.asarray(np.max([*named, strongest_lines(grid, _free_frequencies(grid, []))[1]], axis=0))


def find_cycles(
    times: Array, values: Array, known: Array, *, least: float = 0, tested: int = 1, relative: bool = True
) -> list[FoundCycle]:
    """The cycles of one series at even steps, strongest first. `tested` is how many series are being looked through."""
    used = np.flatnonzero(known & (values != 0))
    if len(used) < 2 or known[span := slice(used[0], used[-1] + 1)].sum() < FEWEST_STEPS:
        return []
    times, values, known = times[span], np.where(known, values, 0)[span], known[span]
    grid = grid_of(times, log_scaled(values[None], known, least) if relative else values[None], known)
    threshold = -np.log(SIGNIFICANCE / tested)
    fits = _fits(grid, threshold)
    found = [_described(grid, one, fits, values, relative=relative) for one in fits]
    return sorted((cycle for cycle in found if cycle.strength >= LEAST_STRENGTH), key=lambda cycle: -cycle.strength)


def _fits(grid: Grid, threshold: float) -> list[Fit]:
    """Takes the clearest cycle out and looks again.

    A yearly one stays in, as the background to the month and the moon.
    """
    fits, candidates, rest = list[Fit](), _named_periods(grid), grid
    while len(fits) < 4:
        views = {period: _without_outliers(rest) if period is YEARLY else rest for period in candidates}
        trials = [trial for period, view in views.items() if _holds(view, trial := fit(view, period), threshold)]
        trials = [trial for trial in trials if not _is_false_quarter(trial, fits + trials, threshold)]
        unnamed = _unnamed(rest, [one.period for one in fits], threshold + np.log(10))
        best = max(trials, key=lambda trial: trial.surprise()[0], default=None)
        if best and best.period in (LUNAR, MONTHLY):
            best = max((trial for trial in trials if trial.period in (LUNAR, MONTHLY)), key=_explained)
        if unnamed and (not best or _is_displaced(best, unnamed, grid.span)):
            best = unnamed
        if not best:
            break
        candidates = [period for period in candidates if period != best.period]
        fits.append(best := _fundamental(rest, best))
        if best.period is not YEARLY:
            rest = rest._replace(values=rest.values - best.fitted)
    return [one for one in fits if not any(_is_harmonic(one, longer, grid.span) for longer in fits)]


def _is_false_quarter(trial: Fit, others: list[Fit], threshold: float) -> bool:
    """The quarter is the year's fourth harmonic, and the month is its third."""
    return trial.period is QUARTERLY and bool(
        any(one.period is YEARLY for one in others) or trial.surprise(trial.harmonics % 3 != 0)[0] < threshold
    )


def _without_outliers(grid: Grid) -> Grid:
    """With few years to go by, one blip or one jump in level would hide a yearly cycle.

    Those stand out among the years.
    """
    year = round(YEARLY.days / grid.step)
    if len(grid.times) < 2.8 * year:
        return grid
    steady = without_jump(grid, YEARLY)
    values = np.where(grid.known, steady.values[0], np.nan)
    by_year = np.pad(values, (0, -len(values) % year), constant_values=np.nan).reshape(-1, year)
    usual = np.resize(ranked(by_year.T, 0.5), len(values))
    # Ordinary noise, a rare word's spikes too, is not clipped: pulling it towards the median would make a cycle.
    jumps = np.sort(np.abs(np.diff(values[grid.known])))
    limit = max(2 * ranked(np.abs(values - usual), 0.8), jumps[-FEWEST_STEPS:][0])
    if limit < 0.05 * (np.nanmax(usual) - np.nanmin(usual)):
        return steady
    return grid_of(grid.times, np.nan_to_num(usual + (values - usual).clip(-limit, limit))[None], grid.known)


def _explained(trial: Fit) -> float:
    """By its first few harmonics, so that having more of them is no advantage."""
    return float((trial.coefficients[0].reshape(2, -1)[:, :4] ** 2).sum())


def _is_displaced(named: Fit, unnamed: Fit, span: float) -> bool:
    """A named period may only be catching the edge of a stronger line beside it."""
    apart = abs(span / named.period.days - span / unnamed.period.days)
    return 0.4 < apart < 4 and _explained(unnamed) > 1.5 * _explained(named)


def _is_harmonic(one: Fit, longer: Fit, span: float) -> bool:
    multiple = round(longer.period.days / one.period.days)
    return (
        longer.period.name in ("other", "quarterly")
        and 1 < multiple <= 4
        and abs(span / one.period.days - multiple * span / longer.period.days) < 0.5
    )


def _holds(grid: Grid, trial: Fit, threshold: float) -> bool:
    """Significant, and there all along: two blips that happen to fall a period apart are no cycle."""
    parts = 3 if grid.span >= 2.8 * trial.period.days else 2
    shape, seen = trial.fitted[0], grid.values[0]
    sizes = []
    for part in np.array_split(np.flatnonzero(grid.known), parts):
        expected = shape[part] - shape[part].mean()
        if expected @ expected > 0.1 * (shape @ shape) / parts:  # a part may hold no peak at all
            sizes.append(expected @ seen[part] / (expected @ expected))
    return bool(
        trial.surprise()[0] > threshold
        and len(sizes) > 1
        and min(sizes) > LEAST_PERSISTENCE * (2 if trial.period is YEARLY else 1)
    )


def _unnamed(grid: Grid, taken: list[Period], threshold: float) -> Fit | None:
    (turns,), (surprise,) = strongest_lines(grid, _free_frequencies(grid, taken))
    if surprise < threshold:
        return None
    best = max((fit(grid, other(grid.span / nearby)) for nearby in turns + np.linspace(-0.6, 0.6, 25)), key=_explained)
    for multiple in (4, 3, 2):  # the strongest line may be a harmonic
        longer = other(best.period.days * multiple)
        if grid.can_show(longer) and (trial := fit(grid, longer)).surprises[0, 0] > threshold / 2:
            best = trial
            break
    return best if _holds(grid, best, threshold) else None


def _fundamental(grid: Grid, found: Fit) -> Fit:
    """A cycle that has nothing but every second, third or fourth harmonic is that much shorter."""
    for divisor in (4, 3, 2):
        shared = found.harmonics % divisor == 0
        power = (found.coefficients[0].reshape(2, -1) ** 2).sum(axis=0)
        power = (power - np.median(power[~shared])).clip(0) if len(power) > NOISY_HARMONICS else power
        if shared.any() and found.surprise(~shared)[0] < 3 and power[shared].sum() > 0.8 * power.sum():
            days = found.period.days / divisor
            return fit(grid, QUARTERLY if days == QUARTERLY.days else other(days))
    return found


def _described(grid: Grid, found: Fit, fits: list[Fit], values: Array, *, relative: bool) -> FoundCycle:
    period, shape = found.period, found.fitted[0]
    rest = grid.values[0] - sum(one.fitted[0] for one in fits)
    window = np.ones(min(int(2 * period.days / grid.step) | 1, (len(rest) - 1) | 1))
    noise = (rest - np.convolve(rest, window, "same") / np.convolve(grid.known, window, "same").clip(1))[grid.known]
    strength = shape[grid.known].var() / (shape[grid.known].var() + noise.var() + 1e-30)
    step = min(grid.step, 1)
    ahead = grid.times[-1] + grid.step / 2 + step * (np.arange(np.ceil(period.days / step)) + 0.5)
    slots = period.slots()
    numbers, seen = (period.phases(grid.times) * len(slots)).astype(int)[grid.known], values[grid.known]
    counts = np.bincount(numbers, minlength=len(slots))
    means = np.bincount(numbers, seen, len(slots)) / counts.clip(1)
    levels = means / seen.mean() if relative and seen.min() >= 0 else means - seen.mean()
    folded = {slot: round(float(level), 3) for slot, level, count in zip(slots, levels, counts, strict=True) if count}
    return FoundCycle(
        period, float(strength), float(found.surprise()[0]), float(ahead[found.at(ahead)[0].argmax()]), folded
    )


def resampled(times: Array, values: Array) -> list[tuple[Array, Array, Array]]:
    """An outside series as (times, means, known) at even steps: by day or coarser, and by hour too if it is that
    fine.
    """
    step = float(np.median(np.diff(np.unique(times))))
    step = MONTHLY.days * round(step / MONTHLY.days) if step > 27 else round(step) if step > 0.9 else step
    grids = []
    for size in [step] if step >= 1 else [max(step, 1 / 24), 1]:
        origin = times.min() - size / 2 if size > 1 else np.floor(times.min() / size + 1e-6) * size
        places = ((times - origin) / size + 1e-6).astype(int)
        counts = np.bincount(places)
        middles = origin + size * (np.arange(len(counts)) + (1 if size > 1 else 0.5))
        grids.append(
            (middles, np.bincount(places, values) / counts.clip(1), counts > np.median(counts[counts > 0]) / 2)
        )
    return grids
