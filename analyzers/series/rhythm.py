"""A feed's usual mood through the day and the week, and how much noise it has beyond sampling.

Arrays are [day, hour]. Each day's figures come from earlier days only, so detection stays online.
Mood is a mean score, from -1 to 1. The priors were chosen on the simulated feeds of `benchmarks/alerts.py`.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
        slots = 24 * 60 // SLOT_MINUTES
        by_slot = self.daily @ _harmonics((np.arange(slots) + 0.5) / slots).T
        return np.asarray(by_slot[days, minutes // SLOT_MINUTES] + self.weekly[days, minutes // 60])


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
    spread = (squares - sums * means).sum(axis=1).cumsum() + POST_VARIANCE_WEIGHT * POST_VARIANCE
    variance = (spread / ((voices - 1).clip(0).sum(axis=1).cumsum() + POST_VARIANCE_WEIGHT))[:, None]  # of one voice
    weights = voices / (variance + voices * LEAST_DRIFT**2)
    daily = np.zeros((len(means), len(HARMONIC_PRIORS)))
    for _ in range(REWEIGHTINGS):
        daily, daily_variance = _daily(means, _without_events(means - daily @ _HOURS.T, weights))
    residuals = means - daily @ _HOURS.T
    weekly, weekly_uncertainty = _weekly(residuals, weights)
    return Rhythm(daily, weekly, weekly_uncertainty, daily_variance, *_noise(residuals - weekly, voices, variance))


def _without_events(residuals: Array, weights: Array) -> Array:
    """Weights that keep one day's event out of the curve, which would else expect it again on the next."""
    level = np.nan_to_num(ranked(np.where(weights > 0, residuals, np.nan), 0.5))[:, None]
    z_squared = (residuals - level) ** 2 / (1 / (weights + TINY) + (HARMONIC_PRIORS**2).sum() / 2)
    return np.asarray(weights / (1 + (z_squared / EVENT_Z**2) ** 3))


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
    level = ranked(sliding_window_view(np.pad(day_means, 3, constant_values=np.nan), 7), 0.5)
    residuals = np.nan_to_num(means - level[:, None])
    offsets = np.zeros_like(means)
    for reach in HOUR_REACHES:
        weight = nearby_hours(weights, reach).sum(axis=-1) + TINY
        mean = nearby_hours(residuals * weights, reach).sum(axis=-1) / weight
        is_precise = (weight > COARSEST_ERROR**-2) | (reach == HOUR_REACHES[0])
        offsets = np.where(is_precise & (np.abs(mean - offsets) * np.sqrt(weight) > LEAST_OFFSET_Z), mean, offsets)
    weeks = days_before(offsets, 7 * WEEKS_COMPARED, fill=0)[..., ::7]
    usual = np.sort(weeks, axis=-1)[..., WEEKS_COMPARED // 2]
    is_young = (np.cumsum(day_weights > 0) <= 7 * (WEEKS_COMPARED - 1))[:, None]
    uncertainty = OFFSET_UNCERTAINTY * np.abs(usual) + YOUNG_UNCERTAINTY * is_young * np.abs(weeks[..., -1] - usual)
    return usual, nearby_hours(uncertainty, 2).max(axis=-1)


def _noise(means: Array, voices: Array, variance: Array) -> tuple[Array, Array]:
    """The drift variance and overdispersion that best explain the differences between nearby means."""
    drifts, overdispersions = (grid.ravel() for grid in np.meshgrid(DRIFTS, OVERDISPERSIONS))
    log_likelihoods = np.zeros((len(voices), len(drifts)))
    for hours, lag, share in DIFFERENCES:
        counts = voices.reshape(len(voices), -1, hours).sum(axis=-1).clip(1)
        blocks = (means * voices).reshape(len(voices), -1, hours).sum(axis=-1) / counts
        days, places = np.nonzero(np.minimum(counts[:, lag:], counts[:, :-lag]) >= FEWEST_BLOCK_VOICES)
        squares = (blocks[days, places + lag] - blocks[days, places]) ** 2
        sampling = variance[days, 0] * (1 / counts[days, places + lag] + 1 / counts[days, places])
        expected = (np.outer(sampling, overdispersions) + share * drifts**2).astype("f4")
        tails = (T_DEGREES + 1) / 2 * np.log1p(squares[:, None].astype("f4") / (T_SCALE * expected))
        if len(days):
            firsts = np.flatnonzero(run_starts(days))
            log_likelihoods[days[firsts]] -= np.add.reduceat(np.log(expected) / 2 + tails, firsts)
    drift_prior = -drifts / DRIFT_PRIOR_SCALE
    overdispersion_prior = -OVERDISPERSION_PRIOR_WEIGHT * np.log(overdispersions / USUAL_OVERDISPERSION) ** 2
    best = (trailing_sums(log_likelihoods, DAYS_REMEMBERED) + drift_prior + overdispersion_prior).argmax(axis=1)
    return drifts[best] ** 2, overdispersions[best]
