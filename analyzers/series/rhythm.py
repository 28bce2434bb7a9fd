"""A feed's usual mood through the day and the week, and how far it strays beyond chance.

Arrays are [day, hour]. Each day's figures come from earlier days only, so detection stays online.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analyzers.arrays import Array, run_starts

DAYS_REMEMBERED = 28
HARMONIC_PRIORS = np.repeat([0.06, 0.03, 0.02], 2)  # of the daily swing, before anything is known
LEAST_WANDER = 0.017  # of mood, in a feed where nothing happens
WANDERS = np.geomspace(LEAST_WANDER, 0.3, 14)
CROWDINGS = np.geomspace(1, 8, 12)
POST_VARIANCE = 0.35  # of one score, before anything is known


class Rhythm(NamedTuple):
    daily: Array  # [day, coefficient]
    weekly: Array  # [day, hour]
    weekly_doubt: Array  # [day, hour], a standard deviation
    daily_doubt: Array  # [day], a variance
    wander: Array  # [day], a variance
    crowding: Array  # [day]: times the variance of independent voices, since people answer each other

    def at(self, days: Array, minutes: Array) -> Array:
        """The usual offset from the feed's level at these minutes of these days."""
        by_ten_minutes = self.daily @ _harmonics((np.arange(144) + 0.5) / 144).T
        return np.asarray(by_ten_minutes[days, minutes // 10] + self.weekly[days, minutes // 60])


def _harmonics(day_fractions: Array) -> Array:
    angles = 2 * np.pi * day_fractions[:, None] * np.arange(1, len(HARMONIC_PRIORS) // 2 + 1)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1).reshape(len(day_fractions), -1)


_HOURS = _harmonics((np.arange(24) + 0.5) / 24)


def days_before(values: Array, days: int, fill: float = np.nan) -> Array:
    """For each day, the given number of days before it along a new last axis, oldest first."""
    padded = np.concatenate([np.full((days, *values.shape[1:]), fill), values[:-1]])
    return sliding_window_view(padded, days, axis=0)


def ranked(values: Array, share: float) -> Array:
    """The value this far up the last axis, leaving out NaNs; NaN if there is none. Far quicker than `nanquantile`."""
    place = np.rint(share * (np.isfinite(values).sum(axis=-1, keepdims=True) - 1)).astype(int)
    return np.take_along_axis(np.sort(values, axis=-1), place.clip(0), axis=-1)[..., 0]


def trailing_sums(values: Array, days: int) -> Array:
    totals = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    return np.asarray(totals[:-1] - totals[(np.arange(len(values)) - days).clip(0)])


def nearby_hours(values: Array, reach: int) -> Array:
    """Each hour with its neighbours along a new last axis. The day wraps round, so that no later day is used."""
    return values.take((np.arange(24)[:, None] - np.arange(-reach, reach + 1)) % 24, axis=1)


def learn_rhythm(voices: Array, sums: Array, squares: Array) -> Rhythm:
    means = sums / np.maximum(voices, 1)
    spread = (squares - sums * means).sum(axis=1).cumsum() + 10 * POST_VARIANCE
    variance = (spread / ((voices - 1).clip(0).sum(axis=1).cumsum() + 10))[:, None]  # of one voice
    weights = voices / (variance + voices * LEAST_WANDER**2)
    daily, daily_doubt = _daily(means, weights)
    plain = means - daily @ _HOURS.T
    weekly, weekly_doubt = _weekly(plain, weights)
    return Rhythm(daily, weekly, weekly_doubt, daily_doubt, *_noise(plain - weekly, voices, variance))


def _daily(means: Array, weights: Array) -> tuple[Array, Array]:
    """Ridge regression on harmonics within each day, so that a change of level between days teaches nothing."""
    centred = _HOURS - (weights @ _HOURS / (weights.sum(axis=1, keepdims=True) + 1e-9))[:, None]
    weighted = (centred * weights[..., None]).transpose(0, 2, 1)
    covariance = np.linalg.inv(trailing_sums(weighted @ centred, DAYS_REMEMBERED) + np.diag(HARMONIC_PRIORS**-2))
    coefficients = covariance @ trailing_sums(weighted @ means[..., None], DAYS_REMEMBERED)
    return coefficients[..., 0], np.trace(covariance, axis1=1, axis2=2) / 2


def _weekly(means: Array, weights: Array) -> tuple[Array, Array]:
    """What the last three weeks agree on for each hour. One odd week only raises doubt, until it is outvoted."""
    day_weights = weights.sum(axis=1)
    day_means = np.where(day_weights > 0, (means * weights).sum(axis=1) / (day_weights + 1e-9), np.nan)
    level = ranked(sliding_window_view(np.pad(day_means, 3, constant_values=np.nan), 7), 0.5)
    offsets = np.nan_to_num(means - level[:, None])
    oddity = np.zeros_like(means)
    for reach in (11, 5, 2, 0):  # as finely as there are voices for
        weight = nearby_hours(weights, reach).sum(axis=-1) + 1e-9
        mean = nearby_hours(offsets * weights, reach).sum(axis=-1) / weight
        oddity = np.where((weight > 0.03**-2) | (reach == 11), mean * (np.abs(mean) * np.sqrt(weight) > 2), oddity)
    weeks = days_before(oddity, 21, fill=0)[..., ::7]
    usual = np.sort(weeks, axis=-1)[..., 1]
    is_young = (np.cumsum(day_weights > 0) <= 21)[:, None]
    doubt = 0.2 * np.abs(usual) + 0.4 * is_young * np.abs(weeks[..., -1] - usual)
    return usual, nearby_hours(doubt, 2).max(axis=-1)


def _noise(means: Array, voices: Array, variance: Array) -> tuple[Array, Array]:
    """The likeliest wander and crowding, from steps between nearby means.

    Student's t keeps real events from counting.
    """
    wanders, crowdings = (grid.ravel() for grid in np.meshgrid(WANDERS, CROWDINGS))
    fits = np.zeros((len(voices), len(wanders)))
    for hours, lag, share in ((1, 1, 0.4), (3, 2, 1.0)):  # the share of the wander's variance that such a step shows
        counts = voices.reshape(len(voices), -1, hours).sum(axis=-1).clip(1)
        blocks = (means * voices).reshape(len(voices), -1, hours).sum(axis=-1) / counts
        days, places = np.nonzero(np.minimum(counts[:, lag:], counts[:, :-lag]) >= 8)
        steps = (blocks[days, places + lag] - blocks[days, places]) ** 2
        sampling = variance[days, 0] * (1 / counts[days, places + lag] + 1 / counts[days, places])
        expected = (np.outer(sampling, crowdings) + share * wanders**2).astype("f4")
        misfits = np.log(expected) / 2 + 6.5 * np.log1p(steps[:, None].astype("f4") / (10.6 * expected))
        fits[np.unique(days)] -= np.add.reduceat(misfits, np.flatnonzero(run_starts(days))) if len(days) else 0
    best = (trailing_sums(fits, DAYS_REMEMBERED) - wanders / 0.015 - 3 * np.log(crowdings / 1.2) ** 2).argmax(axis=1)
    return wanders[best] ** 2, crowdings[best]
