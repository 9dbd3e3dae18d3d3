"""Mean-field theory of subgraph-count models (section 1.2 of the two-star paper).

If subgraph k has e_k edges, M_k copies in the complete graph and coefficient c_k, a random
graph of density p has the mean Hamiltonian Σ c_k M_k p^e_k. Adding its entropy gives the
free energy F(p), a lower bound on log Z that is tight as n grows if no coefficient beyond
that of edges is negative (Chatterjee and Diaconis, 2013).
"""

import math
from functools import cached_property, lru_cache
from itertools import pairwise, permutations
from typing import Any, Literal, Self

import attrs
import numpy as np
from numpy.polynomial import Polynomial

from ergm.errors import InputError, listing
from ergm.network.space import SampleSpace
from ergm.numerics import crossing, expit
from ergm.statistics.base import Term
from ergm.statistics.terms import Terms

# A slope of φ this close to 1 counts as 1.
_FLAT = 1e-6


@attrs.frozen
class FixedPoint:
    """A solution of φ(p) = p.

    Attributes
    ----------
    slope
        φ'(p). Below 1, the point is a stable phase.
    log_weight
        F(p), to leading order the log of the total weight of graphs near this density.
    """

    density: float
    log_odds: float
    slope: float
    log_weight: float

    @property
    def stable(self) -> bool:
        """Whether graphs near this density are drawn back to it."""
        return self.slope < 1 - _FLAT


@attrs.frozen(eq=False, slots=False, repr=False)
class MeanField:
    """The phases of a subgraph-count model.

    Where the theory does not apply, `caveat` says why, and `regime`, `density` and
    `free_energy` are None.

    Attributes
    ----------
    sizes, copies
        For each statistic, the edges of its subgraph, and its copies in K_n for each dyad.

    Examples
    --------
    >>> import ergm
    >>> theory = ergm.GeneralModel(100, "edges + triangle", [-2.0, 0.07]).mean_field
    >>> theory.regime, [round(well.density, 2) for well in theory.wells]
    ('low-temperature', [0.13, 0.99])
    """

    n: int
    names: tuple[str, ...]
    sizes: np.ndarray
    copies: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def of(cls, terms: Terms, space: SampleSpace, coefficients: np.ndarray) -> Self:
        """The theory of a model, or an error that says why it has none."""
        if objection := cls.objection(terms, space, coefficients):
            raise InputError(f"This model has no mean-field theory: {objection}.")
        n = terms.network.n
        shapes = [shape for part in terms.parts for shape in _shapes(part) or ()]
        copies = [math.perm(n, nodes) / _symmetries(nodes, edges) for nodes, edges in shapes]
        sizes = np.array([len(edges) for _, edges in shapes])
        return cls(n, terms.names, sizes, np.array(copies) / math.comb(n, 2), coefficients)

    @staticmethod
    def objection(terms: Terms, space: SampleSpace, coefficients: np.ndarray) -> str | None:
        """Why a model has no mean-field theory, or None if it has."""
        if terms.network.kind != "undirected" or terms.network.n < 2 or not space.is_whole:
            return "the theory is for unconstrained undirected networks of two nodes or more"
        if terms.network.is_valued:
            return "the theory is for binary ties"
        for part in terms.parts:
            if _shapes(part) is None:
                return f"{part.names[0]} is not a subgraph count such as edges, kstar or triangle"
        return None if np.isfinite(coefficients).all() else "it has an infinite coefficient"

    def __repr__(self) -> str:
        return f"<MeanField: {self.describe()}>"

    def describe(self) -> str:
        """The phases in a sentence."""
        if self.caveat:
            return self.caveat
        densities = " and ".join(f"{well.density:.3g}" for well in self.wells)
        if len(self.wells) < 2:
            return f"The regime is {self.regime}, with one phase at density {self.density:.3g}."
        weights = sorted(well.log_weight for well in self.wells)
        lead = (weights[-1] - weights[-2]) / math.log(10)
        # Corrections of order n decide the weights when the leading terms are this close.
        close = lead < 1 + 0.05 * self.n
        verdict = (
            "they coexist" if close else f"{self.density:.3g} dominates by about 10^{lead:,.0f}"
        )
        return f"The regime is {self.regime}: densities {densities} are stable, and {verdict}."

    @property
    def caveat(self) -> str | None:
        """Why the theory does not apply, or None if it does."""
        negative = (self.coefficients < 0) & (self.sizes > 1)
        if not negative.any():
            return None
        names = listing(np.compress(negative, self.names).tolist())
        return (
            f"The theory does not apply, since {names} has a negative coefficient: graphs may "
            "then split into blocks of different density."
        )

    @property
    def applies(self) -> bool:
        """Whether no coefficient beyond that of edges is negative."""
        return self.caveat is None

    @cached_property
    def energy(self) -> Polynomial:
        """The mean Hamiltonian for each dyad, as a polynomial in the density."""
        return Polynomial(np.bincount(self.sizes, self.coefficients * self.copies))

    def phi(self, density: Any) -> Any:
        """φ(p), the conditional probability of an edge in a random graph of density p."""
        return expit(self.energy.deriv()(np.asarray(density, float)))

    @cached_property
    def fixed_points(self) -> tuple[FixedPoint, ...]:
        """Every solution of φ(p) = p, by rising density."""
        field = self.energy.deriv()
        slope = field.deriv() * Polynomial([0, 1, -1])

        def excess(log_odds: float) -> float:
            return log_odds - float(field(expit(log_odds)))

        # Between the points where φ has slope 1, there is at most one root.
        flat = (slope - 1).roots().astype(complex)
        turns = [p.real for p in flat if abs(p.imag) < 1e-7 and 0 < p.real < 1]
        far = float(np.abs(field.coef).sum()) + 40
        ends = [-far, *sorted(math.log(p / (1 - p)) for p in turns), far]
        roots = [
            crossing(excess, *((low, high) if excess(low) < 0 else (high, low)))
            for low, high in pairwise(ends)
            if (excess(low) < 0) != (excess(high) < 0)
        ]
        points = []
        for u in roots:
            p, gap = float(expit(u)), float(expit(-u))
            entropy = p * np.logaddexp(0, -u) + gap * np.logaddexp(0, u)
            weight = math.comb(self.n, 2) * float(self.energy(p) + entropy)
            points.append(FixedPoint(p, u, float(field.deriv()(p) * p * gap), weight))
        return tuple(points)

    @property
    def wells(self) -> tuple[FixedPoint, ...]:
        """The stable fixed points."""
        return tuple(point for point in self.fixed_points if point.stable)

    @property
    def dominant(self) -> FixedPoint:
        """The fixed point of greatest weight."""
        return max(self.fixed_points, key=lambda point: point.log_weight)

    @property
    def regime(self) -> Literal["high-temperature", "low-temperature", "critical"] | None:
        """One stable fixed point and no other, several stable ones, or neither."""
        if not self.applies:
            return None
        if len(self.wells) > 1:
            return "low-temperature"
        return "high-temperature" if self.wells == self.fixed_points else "critical"

    @property
    def density(self) -> float | None:
        """The density that dominates as n grows."""
        return self.dominant.density if self.applies else None

    @property
    def free_energy(self) -> float | None:
        """max F(p) / n², which log Z / n² approaches as n grows."""
        return self.dominant.log_weight / self.n**2 if self.applies else None


def _shapes(term: Term) -> list[tuple[int, frozenset[Any]]] | None:
    """For each value of a subgraph count, its number of nodes and its edges."""
    if (patterns := term.patterns and term.patterns()) is None:
        return None
    numbers = [dict(zip(pattern, range(len(pattern)))) for pattern in patterns]
    return [
        (len(pattern), frozenset(frozenset(map(number.get, edge)) for edge in pattern.edges))
        for pattern, number in zip(patterns, numbers)
    ]


@lru_cache
def _symmetries(nodes: int, edges: frozenset[Any]) -> int:
    """The number of automorphisms of a star, a cycle or a small graph."""
    degrees = [sum(node in edge for edge in edges) for node in range(nodes)]
    if nodes > 2 and max(degrees) == len(edges):
        return math.factorial(nodes - 1)
    if set(degrees) == {2}:
        return 2 * nodes
    return sum(
        all(frozenset(order[node] for node in edge) in edges for edge in edges)
        for order in permutations(range(nodes))
    )
