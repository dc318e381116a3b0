"""95% intervals that take documents, not occurrences, as what was drawn independently.

Each says what other documents of the same kind might show, so scoring every occurrence does not close it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, gammaincinv, stdtrit

_TAIL = 0.025
_PRIOR_DOCUMENTS = 2


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None  # None where the data give no bound
    high: float | None

    def as_percent(self) -> str:
        return f"{self.value:.0%}" + self.bounds(0, scale=100)

    def as_number(self) -> str:
        return self.figure + self.bounds(self.decimals)

    @property
    def figure(self) -> str:
        return f"{self.value:,.{self.decimals}f}"

    @property
    def decimals(self) -> int:
        return 0 if self.value >= 100 else 1 if self.value >= 10 else 2 if abs(self.value or 1) >= 0.01 else 4

    def bounds(self, decimals: int, scale: float = 1) -> str:
        if self.low is None or self.high is None:
            return ""
        return f" ({scale * self.low:,.{decimals}f}–{scale * self.high:,.{decimals}f})"

    def apart_from(self, other: "Estimate") -> bool:
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return False
        return self.low > other.high or other.low > self.high


def rate_per_million(count: int, words: int, burstiness: float) -> Estimate:
    """Garwood's Poisson interval, for count / burstiness independent bursts."""
    bursts, scale = count / burstiness, 1e6 * burstiness / words
    low = gammaincinv(bursts, _TAIL) if count else 0
    return Estimate(1e6 * count / words, float(scale * low), float(scale * gammaincinv(bursts + 1, 1 - _TAIL)))


def share(hits: ArrayLike, sizes: ArrayLike) -> Estimate:
    """Korn and Graubard's interval: Clopper and Pearson's, at the effective sample size. Both arrays are by document.

    That size lies between the number of occurrences and what it would be if each document's all agreed (Kish).
    Only documents with the rarer outcome show how far they do agree, so the fewer there are, the nearer the latter.
    """
    hits, sizes = np.asarray(hits, float), np.asarray(sizes, float)
    n = sizes.sum()
    p, effect = hits.sum() / n, (sizes**2).sum() / n
    if len(sizes) > 1 and (telling := min(np.count_nonzero(hits), np.count_nonzero(sizes - hits))):
        few_documents = (_t(len(sizes) - 1) / _t(n - 1)) ** 2
        seen = np.clip(few_documents * n * _variance(hits, sizes) / (p * (1 - p)), 1, effect)
        effect += (seen - effect) * telling / (telling + _PRIOR_DOCUMENTS)
    size = n / effect
    low = betaincinv(size * p, size * (1 - p) + 1, _TAIL) if p > 0 else 0
    high = betaincinv(size * p + 1, size * (1 - p), 1 - _TAIL) if p < 1 else 1
    return Estimate(float(p), float(low), float(high))


def mean(totals: ArrayLike, sizes: ArrayLike, bounds: tuple[float, float] = (-np.inf, np.inf)) -> Estimate:
    """Student's interval, with the variance between documents."""
    totals, sizes = np.asarray(totals, float), np.asarray(sizes, float)
    value = float(totals.sum() / sizes.sum())
    if len(sizes) < 2:
        return Estimate(value, None, None)
    reach = float(_t(len(sizes) - 1) * np.sqrt(_variance(totals, sizes)))
    return Estimate(value, max(value - reach, bounds[0]), min(value + reach, bounds[1]))


def _variance(totals: ArrayLike, sizes: ArrayLike) -> float:
    """Of the ratio of the two sums, over clusters."""
    totals, sizes = np.asarray(totals), np.asarray(sizes)
    residuals = totals - sizes * totals.sum() / sizes.sum()
    return float(len(sizes) / (len(sizes) - 1) * (residuals**2).sum() / sizes.sum() ** 2)


def _t(freedom: float) -> float:
    return float(stdtrit(freedom, 1 - _TAIL))
