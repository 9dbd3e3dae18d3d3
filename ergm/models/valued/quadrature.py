"""The law of one dyad's value given all others, as weighted nodes.

The nonzero values are cut into panels. One of few whole numbers is summed outright. Any other gets
Gauss's rule, for whole numbers or for reals, and is halved while the density changes much in it.
So a count near a million costs a few hundred change statistics, and a small one about twenty.
"""

import math
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numba import types

from ergm.network.graph import Graph
from ergm.network.references import Measure, Reference
from ergm.runtime.compiling import Floats, Pluggable, helper, subroutine
from ergm.runtime.compiling.machine import keep_scalar, shifted, wide
from ergm.runtime.streams import Random
from ergm.statistics.terms import Changes

_POINTS = 10
#: A panel of at most so many whole numbers is summed outright.
SUMMED = 16
#: The most panels that can wait to be halved.
DEPTH = 256
_REALS = 54


@cache
def gauss_rules() -> np.ndarray:
    """For 2, 4, 8 ... evenly spaced points in (-1, 1), and last for all of it: the nodes, their
    weights, and the weights that give the two highest polynomials (Golub and Welsch, 1969)."""
    k, counts = np.arange(1.0, _POINTS), np.maximum(2.0 ** np.arange(_REALS + 1), SUMMED)[:, None]
    jacobi = np.zeros((len(counts), _POINTS, _POINTS))
    jacobi[:, np.arange(1, _POINTS), np.arange(_POINTS - 1)] = k * np.sqrt(
        (1 - (k / counts) ** 2) / (4 * k**2 - 1)
    )
    nodes, vectors = np.linalg.eigh(jacobi)
    return np.concatenate([nodes[:, None], vectors[:, [0, -1, -2]] * vectors[:, :1]], axis=1)


@cache
def first_panels(reference: Reference, breaks: tuple[float, ...], limit: float) -> np.ndarray:
    """The ends of panels that widen away from 0 and cover the nonzero values within ±`limit`."""
    low, high = max(reference.low, -limit), min(reference.high, limit)
    if reference.is_bounded:
        low, high = reference.low, reference.high
    if reference.discrete:
        # These are the first numbers of panels. A break and a bound have one to themselves.
        outer = 5 + np.cumsum([0, 8, *4.0 ** np.arange(2, 27)])
        marks = np.array([*breaks, low, high] if high - low > SUMMED else [0.0])
        marks = np.concatenate([np.floor(marks), np.ceil(marks)])
        cuts = np.concatenate([outer, 1 - outer, marks, marks + 1, [0, 1]])
        cuts, high = cuts if high - low > SUMMED else np.array([0, 1]), high + 1
    else:
        outer = 4.0 ** np.arange(27 * (not reference.is_bounded))
        cuts = np.concatenate([outer, -outer, breaks, [0]])
    panels = np.array(list(pairwise(np.union1d(cuts.clip(low, high), [low, high]))))
    panels[:, 1] -= reference.discrete
    panels = panels[panels.any(axis=1)]
    return panels[np.argsort(np.abs(panels).max(axis=1), kind="stable")]


class DyadLaw(Pluggable):
    """`tabulate` finds the law of a dyad, and the other fields then hold it."""

    measure: Measure
    size: int
    coefficients: Floats
    #: The infinite coefficients, as finite ones of which only the highest sum counts.
    pulls: Floats
    has_pulls: int
    #: Whether the statistics are known to be smooth between their breaks.
    smooth: int
    tolerance: float
    #: A density is negligible this far below the highest, in logs.
    depth: float
    rules: Floats
    panels: Floats
    panel_count: int
    #: If it `stops_early`, panels further out than this go unseen once the density is negligible.
    reach: float
    stops_early: int
    room: int
    bounds: Floats
    pending: Floats

    #: For each of `count` nodes: its value, its change statistics, its share of the nonzero values;
    #: and its panel's ends and highest log density.
    count: int
    values: Floats
    rows: Floats
    shares: Floats
    spans: Floats
    #: The logs of the weights of 0, of all other values, and of both.
    log_zero: float
    log_ties: float
    log_total: float
    top: float
    best_pull: float
    restarts: int
    #: These stay set: whether some law had weight at the outermost panel, or did not fit.
    spills: int
    overflows: int

    @classmethod
    def signatures(cls) -> dict[str, Any]:
        given = cls._numba_type_, Changes._numba_type_, Graph._numba_type_, *[types.int64] * 2
        return {"tabulate": types.void(*given), "draw": types.float64(*given, Random._numba_type_)}

    def tabulate(self, changes: Changes, graph: Graph, i: int, j: int) -> None:
        """Find the law of the absent dyad (i, j)."""
        self.best_pull, self.restarts = 0.0 if self.measure.has_zeros else -math.inf, 1
        spills = False
        while self.restarts:
            self.count, self.top, self.restarts = 0, -math.inf, 0
            used, spills = _bound_panels(self, changes, graph, i, j)
            for panel in range(used):
                if self.bounds[panel] > self.top - self.depth:
                    _refine(self, changes, graph, i, j, panel)
        total, top = 0.0, -math.inf
        for node in range(self.count):
            top = max(top, self.shares[node])
        for node in range(self.count):
            self.shares[node] = math.exp(self.shares[node] - top)
            total += self.shares[node]
        for node in range(self.count):
            self.shares[node] /= total
        self.log_ties = top + math.log(total) if self.count else -math.inf
        self.log_zero = 0.0 if self.measure.has_zeros and self.best_pull == 0 else -math.inf
        self.log_total = np.logaddexp(self.log_ties, self.log_zero)
        self.spills |= spills

    def draw(self, changes: Changes, graph: Graph, i: int, j: int, random: Random) -> float:
        """A nonzero value from the law in hand. Its change statistics are left in row `count`."""
        level, node = random.uniform(), 0
        while node < self.count - 1 and level > self.shares[node]:
            level -= self.shares[node]
            node += 1
        low, high, ceiling = (
            self.spans[3 * node],
            self.spans[3 * node + 1],
            self.spans[3 * node + 2],
        )
        while True:
            value = low + random.uniform() * (high - low + self.measure.discrete)
            value = min(np.floor(value), high) if self.measure.discrete else value
            density = _density(self, changes, graph, i, j, value, self.count)
            if low == high or math.log(random.uniform()) < density - ceiling or graph.halted():
                return value


@subroutine
def _density(
    law: DyadLaw, changes: Changes, graph: Graph, i: int, j: int, value: float, node: int
) -> float:
    """The log density of a value beside that of 0. The change statistics go to the node's row."""
    graph.tie, row, total = value, shifted(law.rows, node * law.size), law.measure.log(value)
    changes.write(graph, i, j, row)
    for k in range(law.size):
        keep_scalar()
        total += law.coefficients[k] * row[k]
    if law.has_pulls:
        pull = size = 0.0
        for k in range(law.size):
            keep_scalar()
            pull, size = pull + law.pulls[k] * row[k], size + abs(law.pulls[k] * row[k])
        if pull > law.best_pull + 1e-11 * size:
            law.best_pull, law.restarts = pull, 1
        elif pull < law.best_pull - 1e-11 * size:
            return -math.inf
    return total if total < math.inf else -math.inf


@helper
def _bound_panels(law: DyadLaw, changes: Changes, graph: Graph, i: int, j: int) -> tuple[int, bool]:
    """Bound the density in each panel, as if its log were concave there. Returns how many panels
    may matter, and whether there is still weight at the end of an unbounded side."""
    measure, quiet = law.measure, 0
    open_sides = math.isinf(measure.low) + math.isinf(measure.high)
    for panel in range(law.panel_count):
        low, high = law.panels[2 * panel], law.panels[2 * panel + 1]
        outer = max(-low, high)
        if measure.discrete and high - low < (4 if open_sides else SUMMED):
            law.bounds[panel] = math.inf
            if outer < law.reach or not open_sides:
                quiet = 0
                continue
        # At a break itself, a density may take the value of the other side.
        inset = 0.0 if measure.discrete else 1e-9 * (high - low)
        middle = np.floor((low + high) / 2) if measure.discrete else (low + high) / 2
        left = _density(law, changes, graph, i, j, low + inset, 0)
        center = _density(law, changes, graph, i, j, middle, 0)
        right = _density(law, changes, graph, i, j, high - inset, 0)
        bound = max(left, center, right)
        law.top = max(law.top, bound)
        if center > -math.inf:
            bound = max(bound, center + 1.5 * (center - min(left, right)) * (high - low > 1))
        law.bounds[panel] = bound if law.smooth or outer > law.reach else math.inf
        quiet = quiet + 1 if (right if high > 0 else left) <= law.top - law.depth else 0
        if law.stops_early and 0 < open_sides <= quiet and outer >= law.reach:
            return panel + 1, False
    return law.panel_count, quiet < open_sides


@helper
def _keep(law: DyadLaw, value: float, log_weight: float, low: float, high: float) -> None:
    node = law.count
    law.values[node], law.shares[node] = value, log_weight
    law.spans[3 * node], law.spans[3 * node + 1] = low, high
    law.count += 1


@helper
def _refine(law: DyadLaw, changes: Changes, graph: Graph, i: int, j: int, panel: int) -> None:
    """Turn a panel into nodes. Their `shares` are logs as yet."""
    discrete, pending, waiting = law.measure.discrete, law.pending, 1
    pending[0], pending[1] = law.panels[2 * panel], law.panels[2 * panel + 1]
    while waiting:
        waiting -= 1
        low, high = pending[2 * waiting], pending[2 * waiting + 1]
        width = high - low + discrete
        if law.count + 2 * SUMMED > law.room:
            law.overflows = 1
            return
        if discrete and width <= SUMMED:
            for step in range(wide(width)):
                density = _density(law, changes, graph, i, j, low + step, law.count)
                law.top = max(law.top, density)
                if density > law.top - law.depth:
                    _keep(law, low + step, density, low + step, low + step)
            continue
        cut, rises = _cut(law, changes, graph, i, j, low, high, waiting < DEPTH - 2)
        if not math.isnan(cut):
            # The higher part comes first, so that the other may prove negligible.
            lower, upper = (waiting, waiting + 1) if rises else (waiting + 1, waiting)
            pending[2 * lower], pending[2 * lower + 1] = low, cut - discrete
            pending[2 * upper], pending[2 * upper + 1] = cut, high
            waiting += 2


@helper
def _cut(
    law: DyadLaw, changes: Changes, graph: Graph, i: int, j: int, low: float, high: float, may: bool
) -> tuple[float, bool]:
    """Where the upper part of a panel starts, if it `may` and must be cut, and whether the density
    is higher there. Otherwise NaN, and the panel's nodes are kept unless they are negligible."""
    discrete = law.measure.discrete
    width = high - low + discrete
    fraction, power = math.frexp(width)
    is_exact = not discrete or (fraction == 0.5 and law.smooth)
    rule = shifted(law.rules, 4 * _POINTS * (power - 1 if discrete and is_exact else _REALS))
    logs, peak, least = shifted(law.shares, law.count), 0, math.inf
    for k in range(_POINTS):
        value = (low + high + width * rule[k]) / 2
        law.values[law.count + k] = value = value if is_exact else np.rint(value)
        logs[k] = _density(law, changes, graph, i, j, value, law.count + k)
        peak, least = k if logs[k] > logs[peak] else peak, min(least, logs[k])
    highest = logs[peak]
    law.top = max(law.top, highest)
    middle = min(max(peak, 1), _POINTS - 2)
    # A concave function rises between nodes by less than twice this, as their gaps differ less.
    drop = highest - min(logs[middle - 1], logs[middle + 1])
    is_negligible = highest + 2 * drop < law.top - law.depth and (law.smooth or not discrete)
    if highest == -math.inf or is_negligible:
        return math.nan, False
    below, roughness = law.top - highest, 0.0
    for row in 2, 3:
        total = 0.0
        for k in range(_POINTS):
            total += rule[row * _POINTS + k] * (logs[k] - highest)
        roughness = max(roughness, abs(total) - 1e-15 * abs(highest))
    if low == 0 or high == 0:
        roughness *= 10  # A root is steepest beyond the first node.
    # A kink is closed in until it holds little of the weight.
    rough = roughness * math.exp(-below) * min(1.0, width / (abs(low) + abs(high))) > law.tolerance
    steep = highest - least > 4 + 0.7 * below
    may = may and (discrete != 0 or width > 1e-9 * (abs(low) + abs(high)) + 1e-100)
    if may and (steep or (rough and width > 1e-7 * law.reach * law.tolerance**0.5) or not is_exact):
        half = math.ldexp(1.0, power - 1 - (fraction == 0.5)) if discrete else width / 2
        return low + half, law.values[law.count + peak] >= low + half
    for k in range(_POINTS):
        law.spans[3 * law.count + 2] = highest + min(drop, 10) + 0.01
        log_weight = logs[k] + math.log(width * rule[_POINTS + k])
        _keep(law, law.values[law.count], log_weight, low, high)
    return math.nan, False
