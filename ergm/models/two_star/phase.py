"""The phases of the two-star model as n grows (sections 3 and 4 of the paper)."""

import math
from typing import Literal, Self

import attrs

from ergm.numerics import crossing, expit


@attrs.frozen
class Phase:
    """Where the scaled degrees d / (n - 1) concentrate.

    Attributes
    ----------
    regime
        "uniqueness", "non-uniqueness" or "critical".
    domain
        The paper's "Θ11", "Θ12", "Θ13", "Θ2" or "Θ3". For θ2 ≤ 0, which the paper leaves
        out, the limit is unique and the sign of θ1 names the domain.
    roots
        Every solution m of m = tanh(2 θ2 m + θ1), in rising order.
    magnetizations
        The roots that carry the probability.
    densities
        The limiting densities (1 + m) / 2, one for each of `magnetizations`.
    metastable_density
        The density of a second well, which traps chains but has no weight in the limit.
    """

    regime: Literal["uniqueness", "non-uniqueness", "critical"]
    domain: str
    roots: tuple[float, ...]
    magnetizations: tuple[float, ...]
    densities: tuple[float, ...]
    metastable_density: float | None

    @classmethod
    def at(cls, theta1: float, theta2: float) -> Self:
        """The phase at these parameters."""
        # Solving for u = atanh(m) keeps densities near 0 and 1 accurate.
        sign = -1.0 if theta1 < 0 else 1.0
        fields = [sign * field + 0.0 for field in _fields(abs(theta1), theta2)]
        dominant, metastable = [fields[-1]], None
        regime: Literal["uniqueness", "non-uniqueness", "critical"] = "uniqueness"
        if theta1 != 0:
            domain = "Θ12" if theta1 > 0 else "Θ13"
            metastable = float(expit(2 * fields[0])) if len(fields) == 3 else None
        elif theta2 > 0.5:
            regime, domain, dominant = "non-uniqueness", "Θ2", [fields[0], fields[-1]]
        elif theta2 == 0.5:
            regime, domain = "critical", "Θ3"
        else:
            domain = "Θ11"
        return cls(
            regime,
            domain,
            roots=tuple(map(math.tanh, sorted(fields))),
            magnetizations=tuple(map(math.tanh, dominant)),
            densities=tuple(float(expit(2 * field)) for field in dominant),
            metastable_density=metastable,
        )


def _fields(theta1: float, theta2: float) -> list[float]:
    """The roots of u = 2 θ2 tanh(u) + θ1 for θ1 ≥ 0, in rising order."""

    def excess(u: float) -> float:
        if abs(u) > 0.03:
            return u - 2 * theta2 * math.tanh(u) - theta1
        # Next to the critical point u and tanh(u) cancel, so take their difference as a series.
        gap = u**3 * (1 / 3 - u**2 * (2 / 15 - u**2 * (17 / 315 - u**2 * 62 / 2835)))
        return (1 - 2 * theta2) * u + 2 * theta2 * gap - theta1

    far = 2 * abs(theta2) + theta1 + 1
    if theta2 <= 0.5:
        return [crossing(excess, 0.0, far) if theta1 else 0.0]
    turn = math.asinh(math.sqrt(2 * theta2 - 1))
    upper = crossing(excess, turn, far)
    if theta1 == 0:
        return [-upper, 0.0, upper]
    if excess(-turn) <= 0:
        return [upper]
    return [crossing(excess, -far, -turn), crossing(excess, 0.0, -turn), upper]
