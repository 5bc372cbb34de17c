"""How totals are spread, and how they move with a completion's length. Memory does not grow with the rows."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

_BARS = 12
_NO_SPREAD = 1e-12


@dataclass(frozen=True)
class Bar:
    low: float
    high: float
    completions: int


@dataclass(frozen=True)
class LengthBand:
    min_chars: int
    max_chars: int
    completions: int
    mean: float
    accuracy: float


def histogram(totals: Counter[float]) -> list[Bar]:
    """Return a bar for each value if there are few, or else for equal ranges."""
    if len(totals) <= _BARS:
        return [Bar(value, value, count) for value, count in sorted(totals.items())]
    low = min(totals)
    width = (max(totals) - low) / _BARS
    counts = [0] * _BARS
    for value, count in totals.items():
        counts[min(int((value - low) / width), _BARS - 1)] += count
    return [Bar(low + index * width, low + (index + 1) * width, count) for index, count in enumerate(counts)]


@lru_cache(maxsize=1024)
def coarse(total: float) -> float:
    """Return the total with so few digits that a count of each value stays small."""
    return float(f"{round(total, 4):.4g}") + 0.0


def centred(values: Sequence[float]) -> list[float]:
    mean = sum(values) / len(values)
    return [value - mean for value in values]


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    return float(sum(map(operator.mul, left, right)))


class LengthTrend:
    def __init__(self) -> None:
        # By the length's number of bits, so each band is twice as long as the one before.
        self._completions: Counter[int] = Counter()
        self._right: Counter[int] = Counter()
        self._total: defaultdict[int, float] = defaultdict(float)
        self._covariance = self._length_variance = self._total_variance = 0.0

    def add_group(self, lengths: Sequence[int], totals: Sequence[float], right: Sequence[bool]) -> None:
        for length, total, is_right in zip(lengths, totals, right, strict=True):
            band = length.bit_length()
            self._completions[band] += 1
            self._right[band] += is_right
            self._total[band] += total
        longer, better = centred(lengths), centred(totals)
        self._covariance += dot(longer, better)
        self._length_variance += dot(longer, longer)
        self._total_variance += dot(better, better)

    @property
    def correlation(self) -> float | None:
        """Pearson's r within groups. Across them, hard problems get long completions and low totals."""
        if min(self._length_variance, self._total_variance) < _NO_SPREAD:
            return None
        return self._covariance / math.sqrt(self._length_variance * self._total_variance)

    def bands(self) -> list[LengthBand]:
        return [
            LengthBand(2**band // 2, 2**band - 1, count, self._total[band] / count, self._right[band] / count)
            for band, count in sorted(self._completions.items())
        ]


def pass_at_k(groups: Counter[tuple[int, int]]) -> dict[int, float]:
    """Return the unbiased estimates from counts of (completions, right ones), over groups of at least k."""
    sizes: Counter[int] = Counter()
    for (size, _), count in groups.items():
        sizes[size] += count
    usual = max(sizes, key=lambda size: (sizes[size], size), default=0)
    estimates = {}
    for k in sorted({2**power for power in range(usual.bit_length())} | {usual} - {0}):
        large = [(size, right, count) for (size, right), count in groups.items() if size >= k]
        missed = sum(count * math.comb(size - right, k) / math.comb(size, k) for size, right, count in large)
        estimates[k] = 1 - missed / sum(count for *_, count in large)
    return estimates
