"""A feed's usual mood through the day and the week, and how much noise it has beyond sampling.

Arrays are [day, hour]. Each day's figures come from earlier days only, so detection stays online.
Mood is a mean score, from -1 to 1. The priors were chosen on the simulated feeds of `benchmarks/alerts.py`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, run_starts

DAYS_REMEMBERED = 28  # four of each weekday
SLOT_MINUTES = 10  # the daily curve is smooth, so it is worked out no finer than this
POST_VARIANCE = 0.35  # prior, of one score: the three labels about equally common, scored near -0.7, 0 and 0.7
POST_VARIANCE_WEIGHT = 10  # voices that this prior counts as

# Prior standard deviations, in mood, of the daily harmonics' cosines and sines: most of a swing is in the first.
HARMONIC_PRIORS = np.repeat([0.06, 0.03, 0.02], 2)
EVENT_Z = 3  # an hour this far from the curve counts half toward it, as it may be an event; further off, hardly at all
REWEIGHTINGS = 3  # enough for a large swing that comes every day to regain its weight

WEEKS_COMPARED = 3  # the fewest whose median leaves out one odd week
HOUR_REACHES = (11, 5, 2, 0)  # hours on each side that are pooled for a weekly offset, coarsest first
COARSEST_ERROR = 0.03  # mood; hours are pooled more finely while their mean's standard error is below this
LEAST_OFFSET_Z = 2  # standard errors; a finer weekly offset must differ by this much
OFFSET_UNCERTAINTY = 0.2  # share of a weekly offset, since it differs from week to week
YOUNG_UNCERTAINTY = 0.4  # share of last week's disagreement, until there is a second week to confirm it

LEAST_DRIFT = 0.017  # standard deviation of mood over a few hours, in a feed where nothing happens
DRIFTS = np.geomspace(LEAST_DRIFT, 0.3, 14)  # the candidates
DRIFT_PRIOR_SCALE = 0.015  # mood; the prior is exponential, so a large drift needs much evidence
OVERDISPERSIONS = np.geomspace(1, 8, 12)  # the candidates, as multiples of the variance of independent voices
# The prior is log-normal: people answer each other a little. Its weight is 1 / (2 * variance of the log).
USUAL_OVERDISPERSION, OVERDISPERSION_PRIOR_WEIGHT = 1.2, 3
# Differences that the noise is fitted to: hours in a block, blocks apart, and the share of drift variance it shows.
DIFFERENCES = ((1, 1, 0.4), (3, 2, 1.0))
FEWEST_BLOCK_VOICES = 8  # with fewer, a block's mean is far from normal
# Student's t with 12 degrees of freedom, so that real events weigh little; and its squared scale, in variances.
T_DEGREES, T_SCALE = 12, 10.6
TINY = 1e-9  # keeps a division by no voices finite


class Rhythm(NamedTuple):
    daily: Array  # [day, coefficient]
    weekly: Array  # [day, hour]
    weekly_uncertainty: Array  # [day, hour], a standard deviation
    daily_variance: Array  # [day], of the fitted daily curve
    drift_variance: Array  # [day], of slow random changes in mood
    overdispersion: Array  # [day]

    def at(self, days: Array, minutes: Array) -> Array:
        """The usual offset from the feed's level at these minutes of these days."""
        by_slot = self.daily @ _SLOTS.T
        return np.asarray(by_slot[days, minutes // SLOT_MINUTES] + self.weekly[days, minutes // 60])


def _harmonics(day_fractions: Array) -> Array:
    angles = 2 * np.pi * day_fractions[:, None] * np.arange(1, len(HARMONIC_PRIORS) // 2 + 1)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1).reshape(len(day_fractions), -1)


_HOURS, _SLOTS = (_harmonics((np.arange(parts) + 0.5) / parts) for parts in (24, 24 * 60 // SLOT_MINUTES))
_DRIFTS, _OVERDISPERSIONS = (grid.ravel() for grid in np.meshgrid(DRIFTS, OVERDISPERSIONS))
_NOISE_PRIOR = (
    -_DRIFTS / DRIFT_PRIOR_SCALE - OVERDISPERSION_PRIOR_WEIGHT * np.log(_OVERDISPERSIONS / USUAL_OVERDISPERSION) ** 2
)


def days_before(values: Array, days: int, fill: float = np.nan) -> Array:
    """For each day, the given number of days before it along a new last axis, oldest first."""
    padded = np.concatenate([np.full((days, *values.shape[1:]), fill), values[:-1]])
    return _windows(padded, days)


def _windows(values: Array, length: int) -> Array:
    """`sliding_window_view` along the first axis, whose checks take longer than the work that follows."""
    shape = (len(values) - length + 1, *values.shape[1:], length)
    return np.ndarray(shape, values.dtype, values.data, 0, (*values.strides, values.strides[0]))


def ranked(values: Array, share: float) -> Array:
    """The value this far up the last axis, leaving out NaNs; NaN if there is none. Far quicker than `nanquantile`."""
    rows = np.sort(values, axis=-1).reshape(-1, values.shape[-1])
    places = np.rint(share * np.maximum(np.isfinite(rows).sum(axis=1) - 1, 0)).astype(int)
    return np.asarray(rows[np.arange(len(rows)), places].reshape(values.shape[:-1]))


def trailing_sums(values: Array, days: int) -> Array:
    """For each day, the sum of the given number of days before it."""
    totals = np.zeros(values.shape)
    values[:-1].cumsum(axis=0, out=totals[1:])
    totals[days:] -= totals[:-days].copy()
    return totals


@cache
def _neighbours(reach: int) -> Array:
    """[neighbour, hour]. The day wraps round, so that no later day is used."""
    return (np.arange(24) - np.arange(-reach, reach + 1)[:, None]) % 24


@cache
def _is_near(reach: int) -> Array:
    return np.asarray(np.eye(24)[_neighbours(reach)].sum(axis=0))


def nearby_sums(values: Array, reach: int) -> Array:
    """Of each hour and its neighbours."""
    return np.asarray(values @ _is_near(reach))


def nearby_highest(values: Array, reach: int) -> Array:
    return np.asarray(values.T[_neighbours(reach)].max(axis=0).T)


def learn_rhythm(voices: Array, sums: Array, squares: Array) -> Rhythm:
    means = sums / np.maximum(voices, 1)
    spread = (squares - sums * means).sum(axis=1).cumsum() + POST_VARIANCE_WEIGHT * POST_VARIANCE
    variance = (spread / ((voices - 1).clip(0).sum(axis=1).cumsum() + POST_VARIANCE_WEIGHT))[:, None]  # of one voice
    weights = voices / (variance + voices * LEAST_DRIFT**2)
    daily = np.zeros((len(means), len(HARMONIC_PRIORS)))
    for _ in range(REWEIGHTINGS):
        daily, daily_variance = _daily(means, _without_events(means - daily @ _HOURS.T, weights))
    residuals = means - daily @ _HOURS.T
    weekly, weekly_uncertainty = _weekly(residuals, weights)
    return Rhythm(daily, weekly, weekly_uncertainty, daily_variance, *_noise(residuals - weekly, voices, variance))


def _or_zero(values: Array) -> Array:
    return np.where(np.isnan(values), 0, values)


def _without_events(residuals: Array, weights: Array) -> Array:
    """Weights that keep one day's event out of the curve, which would else expect it again on the next."""
    level = _or_zero(ranked(np.where(weights > 0, residuals, np.nan), 0.5))[:, None]
    excess = (residuals - level) ** 2 / (1 / (weights + TINY) + (HARMONIC_PRIORS**2).sum() / 2) / EVENT_Z**2
    return np.asarray(weights / (1 + excess * excess * excess))


def _daily(means: Array, weights: Array) -> tuple[Array, Array]:
    """Ridge regression on harmonics within each day, so that a change of level between days teaches nothing."""
    centred = _HOURS - (weights @ _HOURS / (weights.sum(axis=1, keepdims=True) + TINY))[:, None]
    weighted = (centred * weights[..., None]).transpose(0, 2, 1)
    covariance = np.linalg.inv(trailing_sums(weighted @ centred, DAYS_REMEMBERED) + np.diag(HARMONIC_PRIORS**-2))
    coefficients = covariance @ trailing_sums(weighted @ means[..., None], DAYS_REMEMBERED)
    return coefficients[..., 0], np.trace(covariance, axis1=1, axis2=2) / 2


def _weekly(means: Array, weights: Array) -> tuple[Array, Array]:
    """For each hour, the median of its offsets in the last weeks from the level of the days around, and its error."""
    day_weights = weights.sum(axis=1)
    day_means = np.where(day_weights > 0, (means * weights).sum(axis=1) / (day_weights + TINY), np.nan)
    level = ranked(_windows(np.concatenate([[np.nan] * 3, day_means, [np.nan] * 3]), 7), 0.5)
    residuals = _or_zero(means - level[:, None])
    offsets = np.zeros_like(means)
    for reach in HOUR_REACHES:
        weight = nearby_sums(weights, reach) + TINY
        mean = nearby_sums(residuals * weights, reach) / weight
        is_precise = (weight > COARSEST_ERROR**-2) | (reach == HOUR_REACHES[0])
        offsets = np.where(is_precise & (np.abs(mean - offsets) * np.sqrt(weight) > LEAST_OFFSET_Z), mean, offsets)
    weeks = days_before(offsets, 7 * WEEKS_COMPARED, fill=0)[..., ::7]
    usual = np.sort(weeks, axis=-1)[..., WEEKS_COMPARED // 2]
    is_young = (np.cumsum(day_weights > 0) <= 7 * (WEEKS_COMPARED - 1))[:, None]
    uncertainty = OFFSET_UNCERTAINTY * np.abs(usual) + YOUNG_UNCERTAINTY * is_young * np.abs(weeks[..., -1] - usual)
    return usual, nearby_highest(uncertainty, 2)


def _noise(means: Array, voices: Array, variance: Array) -> tuple[Array, Array]:
    """The drift variance and overdispersion that best explain the differences between nearby means."""
    log_likelihoods = np.zeros((len(voices), len(_DRIFTS)))
    for hours, lag, share in DIFFERENCES:
        counts = voices.reshape(len(voices), -1, hours).sum(axis=-1).clip(1)
        days, places = np.nonzero(np.minimum(counts[:, lag:], counts[:, :-lag]) >= FEWEST_BLOCK_VOICES)
        if not len(days):
            continue
        blocks = (means * voices).reshape(len(voices), -1, hours).sum(axis=-1) / counts
        squares = (blocks[days, places + lag] - blocks[days, places]) ** 2
        sampling = variance[days, 0] * (1 / counts[days, places + lag] + 1 / counts[days, places])
        expected = np.outer(sampling.astype("f4"), _OVERDISPERSIONS.astype("f4")) + (share * _DRIFTS**2).astype("f4")
        tails = (T_DEGREES + 1) / 2 * np.log1p(squares[:, None].astype("f4") / (T_SCALE * expected))
        firsts = np.flatnonzero(run_starts(days))
        log_likelihoods[days[firsts]] -= np.add.reduceat(np.log(expected) / 2 + tails, firsts)
    best = (trailing_sums(log_likelihoods, DAYS_REMEMBERED) + _NOISE_PRIOR).argmax(axis=1)
    return _DRIFTS[best] ** 2, _OVERDISPERSIONS[best]
