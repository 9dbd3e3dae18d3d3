"""Small numerical functions, written here because importing SciPy would slow start-up."""

from collections.abc import Callable
from typing import Any

import numpy as np


def expit(log_odds: Any) -> Any:
    """The probability that has these log-odds."""
    return np.exp(-np.logaddexp(0.0, -np.asarray(log_odds, float)))


def crossing(function: Callable[[float], float], negative: float, positive: float) -> float:
    """Bisect between points where `function` is negative and positive."""
    while (middle := negative / 2 + positive / 2) not in (negative, positive):
        value = function(middle)
        if value == 0:
            break
        negative, positive = (middle, positive) if value < 0 else (negative, middle)
    return middle
