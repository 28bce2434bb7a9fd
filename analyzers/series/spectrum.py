"""Tests a period by how far its harmonics stand above the spectrum right beside them.

Trends, blips and drifting noise all have smooth spectra, whatever their size, so judging each line
by its own neighbours needs no model of them. After Thomson's harmonic F-test (1982).
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.series.periods import Period

NEIGHBOURS = 24  # frequencies on each side


class Grid(NamedTuple):
    """Series at even steps, with the same gaps."""

    times: Array  # the middle of each step, in days
    values: Array  # [series, step], trend removed, zero in the gaps
    known: Array

    @property
    def step(self) -> float:
        return float(self.times[1] - self.times[0])

    @property
    def span(self) -> float:
        return self.step * len(self.times)

    def can_show(self, period: Period) -> bool:
        return (
            period.days > 2.05 * self.step
            and self.known.sum() * self.step >= 0.6 * period.days * period.fewest_turns
            and self.span >= period.days * period.fewest_turns
        )


def grid_of(times: Array, values: Array, known: Array) -> Grid:
    """Gaps would show a trend's steps as noise, so it is removed around them."""
    slope = np.column_stack([known, known * np.linspace(-1, 1, len(times))]).astype("f4")
    values = (values * known).astype("f4")
    level = values - values @ np.linalg.pinv(slope).T @ slope.T
    return Grid(
        times, level * (level.std(axis=1, keepdims=True) > 1e-6 * np.abs(values).max(axis=1, keepdims=True)), known
    )


class Fit(NamedTuple):
    period: Period
    harmonics: Array
    coefficients: Array  # [series, cosines then sines]
    fitted: Array  # [series, step]
    surprises: Array  # [series, harmonic]: -log p of each line alone

    def at(self, times: Array) -> Array:
        return np.asarray(self.coefficients @ _waves(self.period, self.harmonics, times).T)

    def surprise(self, chosen: Array | slice = slice(None)) -> Array:
        """-log p of the lines together: Fisher's method over the first 1, 2, 4... of them, paying for the choice."""
        totals = self.surprises[:, chosen].cumsum(axis=1)
        counts = sorted({min(1 << power, totals.shape[1]) for power in range(6)} - {0})
        best = np.max(
            [np.zeros(len(totals)), *(_gamma_surprise(totals[:, count - 1], count) for count in counts)], axis=0
        )
        return np.asarray(best - np.log(max(len(counts), 1)))


def _gamma_surprise(totals: Array, count: int) -> Array:
    terms = np.arange(count) * np.log(totals[:, None] + 1e-300) - np.array([lgamma(k + 1) for k in range(count)])
    return np.asarray(totals - np.logaddexp.reduce(terms, axis=1))


def _waves(period: Period, harmonics: Array, times: Array) -> Array:
    angles = 2 * np.pi * period.phases(times)[:, None] * harmonics
    return np.hstack([np.cos(angles), np.sin(angles)])


def _neighbour_means(power: Array, places: Array, gap: int) -> tuple[Array, Array]:
    """The mean power around some frequencies, and how many went into it.

    As many lie on each side, so a slope evens out.
    """
    totals = np.hstack([np.zeros((len(power), 1)), power.cumsum(axis=1, dtype=float)])
    reach, last = np.minimum(NEIGHBOURS, np.maximum(places - 1, gap + 1)), power.shape[1]
    bounds = [bound.clip(1, last) for bound in (places - reach, places - gap, places + gap + 1, places + reach + 1)]
    count = bounds[1] - bounds[0] + bounds[3] - bounds[2]
    sums = totals[:, bounds[1]] - totals[:, bounds[0]] + totals[:, bounds[3]] - totals[:, bounds[2]]
    return sums / count.clip(1), count


def _line_surprise(power: Array, background: Array, count: Array) -> Array:
    """The F distribution with 2 and 2 * count degrees of freedom."""
    return np.asarray(count * np.log1p(power / (count.clip(0.1) * background + 1e-30)))


def fit(grid: Grid, period: Period) -> Fit:
    harmonics = np.arange(1, min(period.harmonics, int(period.days / (2.04 * grid.step))) + 1)
    if period.name == "yearly":  # these belong to the month
        harmonics = harmonics[harmonics % 12 != 0]
    waves = _waves(period, harmonics, grid.times) * grid.known[:, None]
    # A slope is fitted along with the waves: a few turns of one look like a slope by themselves.
    design = np.column_stack([waves, grid.known, grid.known * np.linspace(-1, 1, len(grid.times))]).astype("f4")
    solution = grid.values @ design @ np.linalg.inv(design.T @ design + 0.01 * np.eye(design.shape[1], dtype="f4"))
    coefficients, turns = solution[:, :-2], grid.span / period.days
    power = np.abs(np.fft.rfft(grid.values - solution @ design.T)) ** 2
    background, count = _neighbour_means(power, np.rint(harmonics * turns).astype(int), gap=0)
    # The fit has emptied one frequency in every `turns`, and gaps make neighbours alike.
    kept = min(1.0, (1 - 1 / turns) * (2 * NEIGHBOURS + 1) / (2 * NEIGHBOURS)) if turns < NEIGHBOURS else 1.0
    lines = (coefficients**2).reshape(len(coefficients), 2, -1).sum(axis=1) * (grid.known.sum() / 2) ** 2
    independent = np.minimum(count * kept, 3 * (turns - 1)) * grid.known.mean()
    return Fit(
        period,
        harmonics,
        coefficients,
        coefficients @ waves.T.astype("f4"),
        _line_surprise(lines, background / kept, independent),
    )


def strongest_lines(grid: Grid, allowed: Array) -> tuple[Array, Array]:
    """For each series, the turns that its most surprising `allowed` frequency makes, and its -log p among them all."""
    power = np.abs(np.fft.rfft(grid.values)) ** 2
    surprises = _line_surprise(power, *_neighbour_means(power, np.arange(power.shape[1]), gap=2)) * allowed
    return surprises.argmax(axis=1), surprises.max(axis=1) - np.log(max(allowed.sum(), 1))


def without_jump(grid: Grid, period: Period) -> Grid:
    """Takes one sudden change of level out of a single series, if it is most of what the period leaves unexplained."""
    size = len(grid.times)
    smooth = np.column_stack([_waves(period, np.arange(1, 4), grid.times), np.ones(size), np.linspace(-1, 1, size)])
    basis = np.linalg.qr(smooth * grid.known[:, None])[0]
    rest = grid.values[0] - basis @ (basis.T @ grid.values[0])
    # A step is 1 up to some place, so its products with anything are running totals.
    lengths = (grid.known.cumsum() - (basis.cumsum(axis=0) ** 2).sum(axis=1)).clip(1e-3)
    gains = rest.cumsum() ** 2 / lengths
    if gains.max() < 0.5 * (rest @ rest):
        return grid
    place = gains.argmax()
    jump = rest.cumsum()[place] / lengths[place] * (np.arange(size) <= place) * grid.known
    return grid_of(grid.times, grid.values - jump, grid.known)
