import numpy as np
import pytest

from analyzers.series.cycles import find_cycles, resampled
from analyzers.series.periods import LUNAR, MONTHLY, QUARTERLY, WEEKLY, YEARLY, other
from benchmarks import cycles

TIMES = cycles.FIRST_DAY + np.arange(1461.0)


def names_in(times, values):
    return sorted(
        cycle.period.name for grid in resampled(times, np.asarray(values, float)) for cycle in find_cycles(*grid)
    )


@pytest.mark.parametrize("uses_a_day", [0.02, 0.05, 0.2])
def test_a_rare_word_used_at_random_has_no_cycle(uses_a_day):
    rng, days = np.random.default_rng(5), 20_000.5 + np.arange(1125)
    assert [names_in(days, rng.poisson(uses_a_day, len(days))) for _ in range(20)] == [[]] * 20


def test_noise_blips_and_trends_are_no_cycles():
    rng = np.random.default_rng(77)
    assert (
        sum(bool(names_in(TIMES[:800], rng.poisson(cycles.background(kind, rng, 800)))) for kind in cycles.NULLS * 15)
        <= 1
    )


@pytest.mark.parametrize(
    "periods",
    [[WEEKLY], [LUNAR], [MONTHLY], [QUARTERLY], [YEARLY], [other(11.3)], [WEEKLY, YEARLY], [LUNAR, MONTHLY]],
    ids=lambda periods: "+".join(period.name for period in periods),
)
def test_cycles_are_named_through_growth_and_gaps(periods):
    rng = np.random.default_rng(3)
    values = rng.poisson(
        20 * np.linspace(1, 4, len(TIMES)) * np.prod([cycles.wave(period, TIMES, rng) for period in periods], axis=0)
    )
    kept = (rng.random(len(TIMES)) > 0.1) & (np.abs(TIMES - TIMES[600]) > 20)
    assert names_in(TIMES[kept], values[kept]) == sorted(period.name for period in periods)


def test_a_stronger_harmonic_is_folded_into_its_fundamental():
    angles = 2 * np.pi * YEARLY.phases(TIMES)
    assert names_in(TIMES, np.random.default_rng(1).poisson(100 + 15 * np.cos(angles) + 40 * np.cos(2 * angles))) == [
        "yearly"
    ]


def test_a_fortnight_is_not_a_week():
    (cycle,) = find_cycles(
        *resampled(TIMES, np.random.default_rng(1).poisson(20 + 60 * (TIMES % 14 == 0)).astype(float))[0]
    )
    assert cycle.period.days == pytest.approx(14, rel=0.01)


@pytest.mark.parametrize("days", [500, 820, 1461])
def test_sharp_peaks_each_quarter_are_quarterly_and_one_each_year_is_not(days):
    rng, times = np.random.default_rng(2), TIMES[:days]
    assert names_in(times, rng.poisson(2 + 12 * (QUARTERLY.phases(times) < 0.15))) == ["quarterly"]
    assert "quarterly" not in names_in(times, rng.poisson(2 + 12 * (YEARLY.phases(times) < 0.04)))
