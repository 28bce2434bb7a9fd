"""The kernels that scan a tally for a shift in mood, and for its recovery.

Mood is a mean score, from -1 to 1. Thresholds are squared z-scores. Those without a reason of their own were chosen
on the simulated feeds of `benchmarks/alerts.py`, to keep within the false alarms that a watch allows.
"""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel, step
from analyzers.series.rhythm import POST_VARIANCE

SMALLEST_SHIFT = 0.05  # mood; a busy feed can show less, but nobody would act on it
FEWEST_VOICES = 8  # in a window, and twice as many in its reference
VARIANCE_PRIOR_VOICES = 5  # that POST_VARIANCE counts as, so that a few equal scores do not look certain
SKEW_VOICES = 5  # the mean of n lopsided scores strays as if its variance were 1 + this / n times larger

LEAST_THRESHOLD = 6.0  # about 2.4 standard deviations, however many false alarms are allowed
FEWEST_WINDOWS, MOST_WINDOWS = 15, 40_000  # of one length in a month; the most is about one a minute
# Most false alarms are spent on windows of the favoured size, which shows a shift of about 0.2. A thin feed's is
# smaller: its month's voices over FAVOURED_WINDOWS, but at least FEWEST_FAVOURED_VOICES.
FAVOURED_VOICES, FEWEST_FAVOURED_VOICES, FAVOURED_WINDOWS = 120, 15, 40
SIZE_PENALTY, LARGEST_SIZE_PENALTY = 5, 6.0  # added to the threshold, for each squared log ratio from that size
PENALTY_FREE_VOICES = 200  # a month; a feed this thin has so few window sizes that there is little to choose

DRIFT_MINUTES = 360  # over this long, a mean loses half of the drift variance that can even out
LASTING_DRIFT = 0.3  # the share of a window's drift variance that does not even out
RHYTHM_MINUTES = 240  # an error in the daily curve shows in full over this span
MOST_RHYTHM_ERROR = 2.0  # variances of the daily curve: one for the window, and one for its reference

PLAIN_MOVE_Z, FOLLOWED_SHARE = 2, 1 / 3  # the rest of the feed has moved by this many errors, and this much of a shift

LENGTH_GROWTH, RECOVERY_LENGTH_GROWTH = 5, 3  # each window tried is longer than the last by one part in this many
ONSET_REACH = 3  # window lengths, over which the onset is sought

EARLY_SHIFT_SHARE = 0.6  # a shift's first estimate runs high, since it was chosen for being extreme
RECOVERED_SHARE = 1 / 3  # of the shift may be left
RECOVERY_DRIFT_MINUTES = 120  # as DRIFT_MINUTES, for a single window
RECOVERY_MARGIN = 10  # added to the threshold, since a false recovery is soon followed by a second alert


class RunningTotals(NamedTuple):
    """A row for each minute with voices. The first six are cumulative, with a zero in front."""

    voices: Array
    sums: Array  # of scores, less the rhythm
    squares: Array
    weekly_uncertainties: Array
    rest_voices: Array  # of the feed's other posts
    rest_sums: Array
    minutes: Array
    window_starts: Array  # the earliest row of a window that ends here
    reference_starts: Array  # the first row of the reference for a window that starts here
    daily_variance: Array
    drift_variance: Array
    overdispersion: Array
    monthly_voices: Array
    base_threshold: float  # from the false alarms that the watch allows


@step
def _moments(totals: RunningTotals, first: int, end: int) -> tuple[float, float, float]:
    """The number, mean and variance of the voices in some rows."""
    count = totals.voices[end] - totals.voices[first]
    mean = (totals.sums[end] - totals.sums[first]) / count
    spread = totals.squares[end] - totals.squares[first] - count * mean**2
    return count, mean, (spread + VARIANCE_PRIOR_VOICES * POST_VARIANCE) / (count + (VARIANCE_PRIOR_VOICES - 1))


@step
def _threshold(totals: RunningTotals, onset: int, end: int) -> float:
    """A month holds fewer long windows than short ones, so a long one needs less to be significant.

    Dümbgen and Spokoiny, "Multiscale testing of qualitative hypotheses" (2001).
    """
    voices, monthly = totals.voices[end] - totals.voices[onset], totals.monthly_voices[end - 1]
    windows = min(max(monthly / voices, FEWEST_WINDOWS), MOST_WINDOWS)
    favoured = min(max(monthly / FAVOURED_WINDOWS, FEWEST_FAVOURED_VOICES), FAVOURED_VOICES)
    largest_penalty = min(np.log(1 + monthly / PENALTY_FREE_VOICES), LARGEST_SIZE_PENALTY)
    penalty = min(SIZE_PENALTY * np.log(voices / favoured) ** 2, largest_penalty)
    return float(max(totals.base_threshold + 2 * np.log(windows) + penalty, LEAST_THRESHOLD))


@step
def _contrast(totals: RunningTotals, floor: int, onset: int, end: int) -> tuple[float, float, float]:
    """A window against its reference: the shift, its variance from sampling, and its variance from all else."""
    first = min(max(floor, totals.reference_starts[onset]), onset)
    count, mean, variance = _moments(totals, onset, end)
    usual_count, usual_mean, usual_variance = _moments(totals, first, onset)
    if count < FEWEST_VOICES or usual_count < max(2 * FEWEST_VOICES, count / 2):
        return 0.0, 1.0, 1.0
    sampling = max(variance, usual_variance) / count + usual_variance / usual_count
    sampling *= totals.overdispersion[end - 1] * (1 + SKEW_VOICES / count)
    span = totals.minutes[end - 1] - totals.minutes[first]
    length = totals.minutes[end - 1] - totals.minutes[onset]
    in_window = LASTING_DRIFT + (1 - LASTING_DRIFT) / (1 + length / DRIFT_MINUTES)
    drift = totals.drift_variance[end - 1] * (in_window + 1 / (1 + (span - length) / DRIFT_MINUTES))
    daily = totals.daily_variance[end - 1] * min(MOST_RHYTHM_ERROR, (span / RHYTHM_MINUTES) ** 2)
    weekly = ((totals.weekly_uncertainties[end] - totals.weekly_uncertainties[onset]) / count) ** 2
    return mean - usual_mean, sampling, drift + daily + weekly


@step
def _own_shift(totals: RunningTotals, floor: int, onset: int, end: int, shift: float) -> float:
    """The size of a shift, less that of the rest of the feed if that has plainly moved the same way."""
    first = min(max(floor, totals.reference_starts[onset]), onset)
    voices, sums = totals.rest_voices, totals.rest_sums
    count, usual_count = voices[end] - voices[onset], voices[onset] - voices[first]
    if min(count, usual_count) < FEWEST_VOICES:
        return abs(shift)
    rest = np.sign(shift) * ((sums[end] - sums[onset]) / count - (sums[onset] - sums[first]) / usual_count)
    noise = POST_VARIANCE * (1 / count + 1 / usual_count)
    has_moved = rest > max(PLAIN_MOVE_Z * np.sqrt(noise), FOLLOWED_SHARE * abs(shift))
    return max(abs(shift) - rest, 0.0) if has_moved else abs(shift)


@fixed_kernel
def first_shift(
    totals: RunningTotals, floor: int, earliest: int, first: int, last: int, direction: int
) -> tuple[int, int, float]:
    """The first row at which some window passes its threshold: the likeliest onset, the row after, and the shift."""
    for end in range(first + 1, last + 1):
        lowest, length = max(totals.window_starts[end - 1], earliest, floor), 1
        while end - length >= lowest:
            shift, sampling, other = _contrast(totals, floor, end - length, end)
            if (
                shift**2 > LEAST_THRESHOLD * (sampling + other)
                and abs(shift) >= SMALLEST_SHIFT
                and shift * direction >= 0
                and _own_shift(totals, floor, end - length, end, shift) ** 2
                > _threshold(totals, end - length, end) * (sampling + other)
            ):
                onset, best = end - length, shift**2 / sampling
                for candidate in range(max(lowest, end - ONSET_REACH * length), end):
                    rival, sampling, _ = _contrast(totals, floor, candidate, end)
                    if rival * shift > 0 and rival**2 / sampling > best:
                        onset, best, shift = candidate, rival**2 / sampling, rival
                return onset, end, shift
            length += 1 + length // LENGTH_GROWTH
    return -1, -1, 0.0


@fixed_kernel
def recovery(totals: RunningTotals, reference: int, onset: int, detected: int, last: int, direction: int) -> int:
    """The first row at which the mood is clearly nearer to what it was before the change than during it."""
    _, before, variance = _moments(totals, min(reference, onset), onset)
    for end in range(detected + 1, last + 1):
        length = 1
        while end - length >= detected:
            count, mean, _ = _moments(totals, end - length, end)
            _, during, _ = _moments(totals, onset, end - length)
            is_early = end - length - detected < 2 * (detected - onset)
            size = direction * (during - before) * (EARLY_SHIFT_SHARE if is_early else 1.0)
            left = direction * (mean - before)
            minutes = totals.minutes[end - 1] - totals.minutes[end - length]
            drift = totals.drift_variance[end - 1] / (1 + minutes / RECOVERY_DRIFT_MINUTES)
            noise = totals.overdispersion[end - 1] * variance / count + drift
            if (
                count >= 2 * FEWEST_VOICES
                and left < RECOVERED_SHARE * size
                and (size - left) ** 2 > (_threshold(totals, end - length, end) + RECOVERY_MARGIN) * noise
            ):
                return end - 1
            length += 1 + length // RECOVERY_LENGTH_GROWTH
    return -1
