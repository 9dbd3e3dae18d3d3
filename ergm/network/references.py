"""Reference measures: which values a tie can have, and their weight before any statistic counts."""

import math
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, finite_number, whole_number
from ergm.runtime.compiling import Floats, Struct, compiled, helper
from ergm.runtime.compiling.machine import wide

#: Beyond this, floats no longer hold every whole number.
LARGEST_VALUE = 2.0**52
_TABULATED = 256
LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(_TABULATED)])


@attrs.frozen(slots=False)
class Reference:
    """A measure h on the values from `low` to `high`, with h(0) = 1.

    Attributes
    ----------
    name
        As a formula writes it.
    discrete
        Whether the values are whole numbers.
    """

    name: str
    low: float = attrs.field(converter=float)
    high: float = attrs.field(converter=float)
    discrete: bool = True

    def __str__(self) -> str:
        return self.name

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self)

    @property
    def is_bounded(self) -> bool:
        """Whether the values have limits, so that every model exists."""
        return math.isfinite(self.high - self.low)

    @property
    def has_zeros(self) -> bool:
        """Whether a dyad can be without a tie. A continuous value is never exactly 0."""
        return self.discrete and self.low <= 0 <= self.high

    @property
    def description(self) -> str:
        """Its values, in words."""
        kind = "whole numbers" if self.discrete else "numbers"
        if self.is_bounded:
            return f"{kind} from {self.low:g} to {self.high:g}"
        return f"{kind} from 0 up" if self.low == 0 else "finite numbers"

    def holds(self, values: Any) -> np.ndarray:
        """Which of the values it allows."""
        inside = (values >= self.low) & (values <= self.high) & (np.abs(values) < LARGEST_VALUE)
        return inside & (values == np.round(values)) if self.discrete else inside

    def log(self, values: Any) -> np.ndarray:
        """log h of each value."""
        logs = np.array(values, float, ndmin=1)
        _take_logs(self.compiled, logs)
        return logs

    @cached_property
    def compiled(self) -> Measure:
        """The form that kernels read."""
        family = self.name.partition("(")[0]
        return Measure(
            low=self.low,
            high=self.high,
            discrete=self.discrete,
            has_zeros=self.has_zeros,
            counts=family in ("Poisson", "Binomial"),
            trials=self.high if family == "Binomial" else 0,
            normal=family == "StdNormal",
            log_factorials=LOG_FACTORIALS,
        )


class Measure(Struct):
    """A `Reference` in compiled code."""

    low: float
    high: float
    discrete: int
    has_zeros: int
    counts: int
    trials: float
    normal: int
    log_factorials: Floats

    @Struct.method
    def log(self, value: float) -> float:
        """log h of a value that it allows."""
        if not self.counts:
            return -0.5 * value * value if self.normal else 0.0
        table = self.log_factorials
        total = -log_factorial(table, value)
        if self.trials:
            total += log_factorial(table, self.trials) - log_factorial(table, self.trials - value)
        return total


@helper
def log_factorial(table: Floats, value: float) -> float:
    """log(value!), with `LOG_FACTORIALS` as the table."""
    if 0 <= value < _TABULATED and value == wide(value):
        return table[wide(value)]
    return math.lgamma(value + 1)


@compiled
def _take_logs(measure: Measure, values: np.ndarray) -> None:
    for index in range(len(values)):
        values[index] = measure.log(values[index])


def _binomial(trials: int) -> Reference:
    trials = whole_number(trials, "The number of trials", 1)
    return _between(f"Binomial({trials})", 0, trials, discrete=True)


def _between(name: str, a: float, b: float, discrete: bool) -> Reference:
    if not -LARGEST_VALUE < finite_number(a, "a") < finite_number(b, "b") < LARGEST_VALUE:
        raise InputError(f"The limits of {name} must rise, and lie within ±{LARGEST_VALUE:.1e}.")
    if discrete and not float(a).is_integer() & float(b).is_integer():
        raise InputError(f"The limits of {name} must be whole numbers. Or use Unif.")
    return Reference(name, a, b, discrete)


#: What each name in a formula makes.
REFERENCES: dict[str, Any] = {
    "Poisson": lambda: Reference("Poisson", 0, math.inf),
    "Geometric": lambda: Reference("Geometric", 0, math.inf),
    "Binomial": _binomial,
    "DiscUnif": lambda a, b: _between(f"DiscUnif({a}, {b})", a, b, discrete=True),
    "Unif": lambda a, b: _between(f"Unif({a}, {b})", a, b, discrete=False),
    "StdNormal": lambda: Reference("StdNormal", -math.inf, math.inf, discrete=False),
    "Bernoulli": lambda: Reference("Bernoulli", 0, 1),
}
