"""Ways to propose a new edge. `Metropolis` mixes them and does the rest."""

from abc import ABC, abstractmethod
from typing import Any

import attrs
import numpy as np
from numba import types

from ergm.errors import one_of
from ergm.models.base import ERGM
from ergm.models.dyad_classes import DyadClasses
from ergm.network.graph import IN, OUT, Graph
from ergm.network.layering import Layout
from ergm.network.network import Network
from ergm.network.past import DyadSet
from ergm.runtime.compiling import Address, Floats, Ints, Pluggable, compiled, helper
from ergm.runtime.compiling.machine import caller, wide
from ergm.runtime.streams import Random

DYAD = types.UniTuple(types.int64, 2)
#: What `Births.draw` returns when it has nothing to propose.
NO_DYAD = (0, 0)
call_draw, call_probability = caller(DYAD), caller(types.float64)

# For each kind of two-path from i to j, the sides of i and of j that hold its middle node.
_TWO_PATHS = {"OTP": (OUT, IN), "ITP": (IN, OUT), "OSP": (OUT, OUT), "ISP": (IN, IN)}


class Births(Pluggable):
    """The compiled form of a proposal: its data and two methods, which Numba compiles."""

    def draw(self, graph: Graph, random: Random) -> tuple[int, int]:
        """A pair of nodes to tie. Loops, fixed dyads and existing edges are turned down."""
        raise NotImplementedError

    def probability(self, graph: Graph, i: int, j: int) -> float:
        """The probability that `draw` gives the absent dyad (i, j); undirected, in either order."""
        raise NotImplementedError

    @classmethod
    def signatures(cls) -> dict[str, Any]:
        start = cls._numba_type_, Graph._numba_type_
        return {
            "draw": DYAD(*start, Random._numba_type_),
            "probability": types.float64(*start, types.int64, types.int64),
        }


class Proposal(ABC):
    """A way to pick the next edge to add."""

    #: Whether every free dyad can be drawn from every graph. A mixture needs one such.
    reaches_all = False

    @abstractmethod
    def bind(self, model: ERGM) -> Births:
        """Prepare the proposal for one model."""


@attrs.frozen
class TieNoTie(Proposal):
    """Adds any dyad with equal probability. With uniform removals, that is tie/no-tie."""

    reaches_all = True

    def bind(self, model: ERGM) -> Births:
        space = model.space
        if space.only is not None or not space.free_count:
            dyads = space.free_dyads()
            return _Listed(count=len(dyads), dyads=dyads if len(dyads) else NO_DYAD)
        codes = np.unique(space.classes, return_inverse=True)[1]
        classes = DyadClasses(model.terms, space, codes, exact=False)
        return _by_class(classes, np.ones(len(classes.pairs)))


@attrs.frozen
class Informed(Proposal):
    """Adds a dyad in proportion to the odds that the dyad-independent terms give it."""

    reaches_all = True

    def bind(self, model: ERGM) -> Births:
        classes = DyadClasses.of(model.terms.by_past[0], model.space)
        if len(classes.sizes) > max(100, 2 * model.n**0.5):
            classes = classes.coarsened(100)
        if model.space.only is not None or not len(classes.pairs):
            return TieNoTie().bind(model)
        return _by_class(classes, self._odds(model, classes))

    def _odds(self, model: ERGM, classes: DyadClasses) -> np.ndarray:
        rng, rounds = np.random.default_rng(0), 1 if classes.exact else 4
        dyads = np.concatenate([classes.examples(rng) for _ in range(rounds)])
        log_odds = classes.log_odds(dyads, model).clip(-40, 3)
        odds = np.exp(log_odds).reshape(rounds, -1).mean(axis=0)
        # The floor serves dyads that only the other terms favour.
        return odds + 0.02 * np.average(odds, weights=classes.dyad_counts)


@attrs.frozen
class Stratified(Informed):
    """Adds dyads equally often between any two kinds of node, however rare those are."""

    def _odds(self, model: ERGM, classes: DyadClasses) -> np.ndarray:
        return 1 / classes.dyad_counts


@attrs.frozen
class Triadic(Proposal):
    """Closes a random two-path. On directed networks `type` says which kind, as in `esp`."""

    type: str = attrs.field(default="OTP")

    @type.validator
    def _check_type(self, _: object, value: str) -> None:
        one_of(value, "type", _TWO_PATHS)

    def bind(self, model: ERGM) -> Births:
        i_side, j_side = _TWO_PATHS[self.type] if model.network.directed else (OUT, OUT)
        return _TwoPaths(i_side=i_side, j_side=j_side)


@attrs.frozen
class Reciprocal(Proposal):
    """Returns a random tie."""

    def bind(self, model: ERGM) -> Births:
        return _Reversed()


@attrs.frozen(eq=False)
class Among(Proposal):
    """Adds one of some `dyads`, such as the ties of the wave before."""

    dyads: np.ndarray

    def bind(self, model: ERGM) -> Births:
        members = DyadSet.of(model.network, self.dyads)
        return SomeDyads(count=len(self.dyads), dyads=self.dyads, members=members)


@attrs.frozen
class AcrossLayers(Proposal):
    """Copies into another layer a random tie, or the dyad of a `proposal` that keeps to a layer."""

    proposal: Proposal | None = None

    def bind(self, model: ERGM) -> Births:
        network = model.network
        inner = _Present() if self.proposal is None else self.proposal.bind(model)
        functions = {f"{name}_function": x for name, x in type(inner).addresses().items()}
        return _Copied(
            **Layout(network).fields, count=len(network.layers), inner=inner, **functions
        )


def proposals_for(model: ERGM) -> list[Proposal]:
    """The proposals that suit the model's terms."""
    parts, network = model.terms.parts, model.network
    proposals: list[Proposal] = [Informed()]
    if any(part.triadic for part in parts) and network.modes is None:
        proposals += map(Triadic, _TWO_PATHS if network.directed else ["OTP"])
    if any(part.reciprocal for part in parts) and network.directed:
        proposals.append(Reciprocal())
    if network.layers and not model.dyad_independent:
        proposals += map(AcrossLayers, [None, *proposals[1:]])
    if network.past is not None and len(network.past.edges):
        proposals.append(Among(network.past.edges))
    return proposals


class _AnyPair(Births):
    def draw(self, graph: Graph, random: Random) -> tuple[int, int]:
        return random.below(graph.n), random.below(graph.n)

    def probability(self, graph: Graph, i: int, j: int) -> float:
        return (2 - graph.directed) / (graph.n * graph.n)


class _Listed(Births):
    count: int
    dyads: Ints

    def draw(self, graph: Graph, random: Random) -> tuple[int, int]:
        index = random.below(self.count)
        return wide(self.dyads[2 * index]), wide(self.dyads[2 * index + 1])

    def probability(self, graph: Graph, i: int, j: int) -> float:
        return 1 / self.count


class SomeDyads(_Listed):
    """The compiled form of `Among`."""

    members: DyadSet

    def probability(self, graph: Graph, i: int, j: int) -> float:
        return self.members.holds(i, j) / self.count


class _ByClass(Births):
    """Draws a pair of classes from an alias table, then a member of each."""

    pair_count: int
    thresholds: Floats
    #: For each pair and then its alias: the start and size of both classes in `members`.
    choices: Ints
    members: Ints
    class_count: int
    codes: Ints
    probabilities: Floats

    def draw(self, graph: Graph, random: Random) -> tuple[int, int]:
        level = random.uniform() * self.pair_count
        pair = wide(level)
        at = 8 * pair + 4 * (level - pair >= self.thresholds[pair])
        return (
            wide(self.members[self.choices[at] + random.below(wide(self.choices[at + 1]))]),
            wide(self.members[self.choices[at + 2] + random.below(wide(self.choices[at + 3]))]),
        )

    def probability(self, graph: Graph, i: int, j: int) -> float:
        return self.probabilities[self.codes[i] * self.class_count + self.codes[j]]


def chances_of(births: Births, network: Network, dyads: np.ndarray) -> np.ndarray:
    """The probability with which a proposal that looks at no tie draws each of these dyads."""
    if isinstance(births, _ByClass):
        tails, heads = births.codes[dyads].T
        return births.probabilities[tails * births.class_count + heads]
    assert isinstance(births, _Listed | _AnyPair)
    every = (
        1 / births.count if isinstance(births, _Listed) else (2 - network.directed) / network.n**2
    )
    return np.full(len(dyads), every)


def _by_class(classes: DyadClasses, odds: np.ndarray) -> Births:
    """Births that give each dyad a probability in proportion to its pair's `odds`."""
    tails, heads = classes.pairs.T
    directed, sizes = classes.space.network.directed, classes.sizes
    both_orders = (tails == heads) & (not directed)
    shares = odds * sizes[tails] * sizes[heads] / (1 + both_orders)
    probabilities = np.zeros((len(sizes), len(sizes)))
    probabilities[tails, heads] = odds / shares.sum()
    if not directed:
        probabilities[heads, tails] = probabilities[tails, heads]
    thresholds, aliases = shares / shares.mean(), np.arange(len(shares))
    _fill_alias_table(thresholds, aliases, np.argsort(thresholds))
    if len(sizes) == 1:
        return _AnyPair()
    ranges = np.column_stack([classes.starts, sizes])[classes.pairs]
    return _ByClass(
        pair_count=len(shares),
        thresholds=thresholds,
        choices=np.stack([ranges, ranges[aliases]], axis=1),
        members=classes.members,
        class_count=len(sizes),
        codes=classes.codes,
        probabilities=probabilities,
    )


@compiled
def _fill_alias_table(thresholds: np.ndarray, aliases: np.ndarray, rising: np.ndarray) -> None:
    """Walker's method: top up each share below 1 from the largest share still above it."""
    low, high = 0, len(rising) - 1
    while low < high:
        if thresholds[rising[high]] < 1:
            short = rising[high]
            high -= 1
        else:
            short = rising[low]
            low += 1
        aliases[short] = rising[high]
        thresholds[rising[high]] -= 1 - thresholds[short]


@helper
def random_end(graph: Graph, random: Random) -> int:
    """A place in the edge list: one end of a random edge."""
    return random.steady_below(2 * graph.edge_count)


class _TwoPaths(Births):
    """Draws an edge between i and a middle node, then j among that node's neighbours."""

    i_side: int
    j_side: int

    def draw(self, graph: Graph, random: Random) -> tuple[int, int]:
        if graph.edge_count == 0:
            return NO_DYAD
        half_edge = random_end(graph, random)
        end = half_edge & ~1 | self.i_side if graph.directed else half_edge
        i, middle = wide(graph.edge_list[end]), wide(graph.edge_list[end ^ 1])
        # Where i is itself among the candidates for j, the last one stands in for it.
        others = graph.degree(middle, IN - self.j_side) - (self.i_side == self.j_side)
        if others == 0:
            return NO_DYAD
        j = graph.neighbor(middle, random.below(others), IN - self.j_side)
        if j == i and self.i_side == self.j_side:
            j = graph.neighbor(middle, others, IN - self.j_side)
        return i, j

    def probability(self, graph: Graph, i: int, j: int) -> float:
        total = 0.0
        for middle in graph.common(i, j, self.i_side, self.j_side):
            others = graph.degree(wide(middle), IN - self.j_side) - (self.i_side == self.j_side)
            total += 1 / (others * graph.edge_count)
        return total


class _Present(Births):
    def draw(self, graph: Graph, random: Random) -> tuple[int, int]:
        return graph.edge(random_end(graph, random) >> 1) if graph.edge_count else NO_DYAD

    def probability(self, graph: Graph, i: int, j: int) -> float:
        return 1 / graph.edge_count if graph.has_edge(i, j) else 0.0


class _Copied(Births):
    layers: Ints
    strides: Ints
    count: int
    inner: Births
    draw_function: Address
    probability_function: Address

    def draw(self, graph: Graph, random: Random) -> tuple[int, int]:
        i, j = call_draw(self.draw_function, (self.inner, graph, random))
        step = 1 + random.below(self.count - 1)
        shift = ((self.layers[i] + step) % self.count - self.layers[i]) * self.strides[i]
        return i + shift, j + shift

    def probability(self, graph: Graph, i: int, j: int) -> float:
        total = 0.0
        for layer in range(self.count):
            shift = (layer - self.layers[i]) * self.strides[i]
            if shift:
                arguments = self.inner, graph, i + shift, j + shift
                total += call_probability(self.probability_function, arguments)
        return total / (self.count - 1)


class _Reversed(Births):
    def draw(self, graph: Graph, random: Random) -> tuple[int, int]:
        if graph.edge_count == 0:
            return NO_DYAD
        j, i = graph.edge(random_end(graph, random) >> 1)
        return i, j

    def probability(self, graph: Graph, i: int, j: int) -> float:
        return 1 / graph.edge_count if graph.has_edge(j, i) else 0.0
