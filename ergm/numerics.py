"""Small numerical functions, written here because importing SciPy would slow start-up."""

from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np


@attrs.frozen(eq=False)
class LogValue:
    """A logarithm and its Monte Carlo standard error, which is 0 if it is exact."""

    value: float
    se: float = 0.0

    def __str__(self) -> str:
        return f"{self.value:.2f} ± {self.se:.2g}" if self.se else f"{self.value:.10g}"

    def pooled_with(self, other: LogValue) -> LogValue:
        """The best estimate from this and an independent one of the same number."""
        share = self.se**2 / (self.se**2 + other.se**2) if self.se else 0.0
        return LogValue(
            self.value + share * (other.value - self.value), self.se * (1 - share) ** 0.5
        )


def expit(log_odds: Any) -> Any:
    """The probability that has these log-odds."""
    log_odds = np.asarray(log_odds, float)
    return np.exp(np.minimum(log_odds, 0)) / (1 + np.exp(-np.abs(log_odds)))


def entropy(probability: Any) -> Any:
    """The entropy of a tie that has this probability."""
    both = np.clip([probability, 1 - probability], 1e-300, 1)
    return -(both * np.log(both)).sum(axis=0)


def finite_part(parameters: np.ndarray) -> np.ndarray:
    """The coefficients, with zero for infinite ones."""
    return np.where(np.isinf(parameters), 0.0, parameters)


def crossing(function: Callable[[float], float], negative: float, positive: float) -> float:
    """Bisect between points where `function` is negative and positive."""
    while (middle := negative / 2 + positive / 2) not in (negative, positive):
        value = function(middle)
        if value == 0:
            break
        negative, positive = (middle, positive) if value < 0 else (negative, middle)
    return middle


def joint_codes(columns: Iterable[np.ndarray], count: int) -> np.ndarray:
    """For each of `count` rows, the rank of its values among the distinct rows."""
    codes = np.zeros(count, np.int64)
    for column in columns:
        if (column != column[0]).any():
            ranks = np.unique(column, return_inverse=True)[1]
            if codes.any():
                ranks = np.unique(codes * (ranks.max() + 1) + ranks, return_inverse=True)[1]
            codes = ranks
    return codes


def distinct_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row first stands, and for each row the number of its kind."""
    # Sorting one number for each row is several times faster than sorting rows.
    mixing = np.random.default_rng(0).uniform(1, 2, table.shape[1])
    keys = (table - table[0]) @ (mixing / np.ptp(table, axis=0).clip(1e-300))
    _, first, kinds = np.unique(np.round(keys, 12), return_index=True, return_inverse=True)
    return first, kinds
