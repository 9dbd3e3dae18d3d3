"""Exact draws from models whose dyads are independent."""

import math
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.models.base import ERGM
from ergm.models.bound import at_parameters
from ergm.models.dyad_classes import DyadClasses, by_past
from ergm.models.valued.laws import DyadLaws
from ergm.network.compact import CompactGraph
from ergm.network.compiled_space import Space
from ergm.network.graph import Graph
from ergm.network.network import no_edges
from ergm.network.space import SampleSpace
from ergm.numerics import expit
from ergm.runtime import memory
from ergm.runtime.checkpoint import Arrays
from ergm.runtime.compiling import Floats, Ints, Longs, Struct, compiled, helper
from ergm.runtime.compiling.machine import is_set, wide
from ergm.runtime.streams import Random
from ergm.samplers.base import Batch, Sampler, Starter, TracingChain
from ergm.statistics.terms import Changes

MAX_CLASSES = 3000


@attrs.frozen
class Independent(Sampler):
    """Exact draws for dyad-independent models.

    Nodes with the same attributes form a class, and within a pair of classes the sampler
    skips from edge to edge. With few classes a draw takes time proportional to its edges.
    Valued ties then get their values from the law of their pair of classes.
    """

    exact: ClassVar[bool] = True
    takes_values: ClassVar[bool] = True

    def objection(self, model: ERGM) -> str | None:
        terms = model.terms
        for part, place in zip(terms.parts, terms.slices):
            if not part.dyad_independent and model.parameters[place].any():
                return f"{part.names[0]} makes dyads depend on each other"
        if not model.space.dyad_independent:
            return "the constraints make dyads depend on each other"
        if (count := len(DyadClasses.of(terms.by_past[0], model.space).sizes)) > MAX_CLASSES:
            return (
                f"the model tells {count:,} kinds of node apart, and the limit is {MAX_CLASSES:,}"
            )
        return None

    def prepare(self, model: ERGM) -> Starter:
        new, *old = by_past(model.terms, model.space)
        classes = DyadClasses.of(*new)
        examples = classes.examples()
        log_odds, signs = classes.log_odds(examples, model), model.support.signs[0]
        if np.ptp(signs) == 2 and not model.network.is_valued:
            up, down = (at_parameters(model, 1.0 * (signs == sign)) for sign in (1, -1))
            pulls = classes.log_odds(examples, up) * classes.log_odds(examples, down)
            if (pulls > 0).any():
                raise InputError(
                    "Infinite coefficients of opposite signs act on the same dyads, so the model "
                    "is undefined. Make those of one sign finite."
                )
        blocks = _Blocks(
            count=len(examples),
            pairs=classes.pairs,
            hazards=np.clip(np.logaddexp(0, log_odds), 1e-300, 1e3),
            sizes=classes.sizes,
            starts=classes.starts,
            members=classes.members,
        )
        expected = min(float(expit(log_odds) @ classes.dyad_counts), model.space.free_count)
        memory.require(
            32 * expected, f"Graphs of {expected:,.0f} edges", "Use fewer nodes or a sparser model."
        )
        room = int(min(expected + 12 * math.sqrt(expected) + 100, model.space.free_count))
        if model.network.is_valued:
            return partial(_ValuedChain, classes.codes, model, blocks, room)
        if old:
            return partial(_NextWaveChain, new[1], old[0][1].listed_dyads, model, blocks, room)
        return partial(_IndependentChain, model, blocks, room)


class _Blocks(Struct):
    """Pairs of node classes. A block's hazard is -log(1 - p) for its edge probability p."""

    count: int
    pairs: Ints
    hazards: Floats
    sizes: Longs
    starts: Longs
    members: Ints


class _Result(Struct):
    edges: Ints
    room: int
    count: int
    change: Floats


class _IndependentChain(TracingChain):
    def __init__(
        self,
        model: ERGM,
        blocks: _Blocks,
        room: int,
        initial: CompactGraph,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(model)
        terms = model.terms
        self._space = model.space
        self._blocks, self._random = blocks, Random.seeded_by(rng)
        self._graph = Graph.empty(model.network, no_edges())
        self._changes = terms.changes_on(self._graph)
        self._fixed_part = terms.evaluate(model.space.fixed_edges)
        # A draw exceeds `room`, 12 standard deviations above the mean, with probability < 1e-30.
        self._result = _Result(
            edges=np.empty(2 * room, np.int32), room=room, change=np.empty(len(terms))
        )

    @property
    def sweep_cost(self) -> float:
        return 1 + self._result.room + self._blocks.count / 20

    @property
    def edge_count(self) -> float:
        return self._result.room + len(self.model.space.fixed_edges)

    def edges(self) -> np.ndarray:
        free = self._result.edges[: 2 * self._result.count].reshape(-1, 2)
        return np.concatenate([self.model.space.fixed_edges, free])

    def state(self) -> Arrays:
        return self._random.numbers()

    def restore(self, state: Arrays) -> None:
        self._random.set_numbers(state)

    def trace(self, draws: int, thin: int) -> Batch:
        terms, space = self.model.terms, self.model.space
        if not terms.dyad_independent and draws > 1:
            return Batch.joined([self.trace(1, thin) for _ in range(draws)])
        trace = self._draw_edges(draws)
        edge_counts = trace[:, -1] + len(space.fixed_edges)
        if terms.dyad_independent:
            return Batch(trace[:, :-1] + self._fixed_part, edge_counts)
        return Batch(terms.evaluate(self.edges())[None], edge_counts)

    def _draw_edges(self, draws: int) -> np.ndarray:
        """For each draw, the statistics of its free edges and their number. The last is kept."""
        trace = np.zeros((draws, len(self.model.terms) + 1))
        parts = self._blocks, self._result, self._changes, self._graph, self._space.compiled
        self._graph.run(_fill, *parts, self._random, trace)
        return trace


class _NextWaveChain(_IndependentChain):
    """It draws new ties by class, and decides each tie of the wave before by itself."""

    def __init__(self, new: SampleSpace, old: np.ndarray, model: ERGM, *arguments: Any) -> None:
        super().__init__(model, *arguments)
        self._space, self._old, self._kept = new, old, np.zeros(len(old), bool)
        self._rows = model.terms.independent_changes(old)
        self._chances = expit(model.log_odds(self._rows))

    @property
    def sweep_cost(self) -> float:
        return super().sweep_cost + len(self._old)

    @property
    def edge_count(self) -> float:
        return super().edge_count + len(self._old)

    def edges(self) -> np.ndarray:
        return np.concatenate([super().edges(), self._old[self._kept]])

    def _draw_edges(self, draws: int) -> np.ndarray:
        trace = np.empty((draws, len(self.model.terms) + 1))
        for row in trace:
            row[:] = super()._draw_edges(1)
            _toss(self._chances, self._random, self._kept)
            row += np.append(self._kept @ self._rows, self._kept.sum())
        return trace


@compiled
def _toss(chances: np.ndarray, random: Random, outcomes: np.ndarray) -> None:
    for k in range(len(chances)):
        outcomes[k] = random.uniform() < chances[k]


class _ValuedChain(_IndependentChain):
    """It draws which dyads have ties, and then their values."""

    def __init__(self, codes: np.ndarray, model: ERGM, *arguments: Any) -> None:
        super().__init__(model, *arguments)
        laws = DyadLaws(model.terms.independent_part, no_edges())
        self._codes, self._laws = codes, laws.at(model.parameters, model.support)
        self._fixed_values = model.network.values_of(model.space.fixed_edges)

    def values_of(self, edges: np.ndarray) -> np.ndarray:
        return np.append(self._fixed_values, self._values)

    def trace(self, draws: int, thin: int) -> Batch:
        terms, fixed = self.model.terms, len(self.model.space.fixed_edges)
        statistics, edge_counts = np.empty((draws, len(terms))), np.empty(draws)
        for draw in range(draws):
            edge_counts[draw] = self._draw_edges(1)[0, -1] + fixed
            free = self.edges()[fixed:]
            kinds = self._codes[free[:, 0]] * len(self._codes) + self._codes[free[:, 1]]
            self._values, sums = self._laws.draw_ties(free, self._random, kinds)
            statistics[draw] = sums + self._fixed_part
            if not terms.dyad_independent:
                statistics[draw] = terms.evaluate(self.snapshot())
        return Batch(statistics, edge_counts)


@helper
def _exponential(random: Random) -> float:
    return -math.log(random.uniform())


@helper
def _draw_block(
    blocks: _Blocks, block: int, wait: float, result: _Result, space: Space, random: Random
) -> float:
    """Add a block's edges to `result`. `wait` is the hazard left before the next edge."""
    tails, heads = blocks.pairs[2 * block], blocks.pairs[2 * block + 1]
    hazard, width = blocks.hazards[block], blocks.sizes[heads]
    cell, cells = 0, blocks.sizes[tails] * width
    # An undirected class meets itself in a square that holds each dyad twice.
    mirrored = tails == heads and not space.directed
    while wait < hazard * (cells - cell):
        cell = min(cell + wide(wait / hazard), cells - 1)
        row = cell // width
        column = cell - row * width
        i, j = space.orient(
            wide(blocks.members[blocks.starts[tails] + row]),
            wide(blocks.members[blocks.starts[heads] + column]),
        )
        if not (mirrored and row > column) and space.frees(i, j) and result.count < result.room:
            result.edges[2 * result.count], result.edges[2 * result.count + 1] = i, j
            result.count += 1
        cell += 1
        wait = _exponential(random)
    return wait - hazard * (cells - cell)


@compiled
def _fill(
    blocks: _Blocks,
    result: _Result,
    changes: Changes,
    graph: Graph,
    space: Space,
    random: Random,
    trace: np.ndarray,
) -> None:
    for draw in range(len(trace)):
        result.count, wait = 0, _exponential(random)
        for block in range(blocks.count):
            before = result.count
            wait = _draw_block(blocks, block, wait, result, space, random)
            if result.count > before:
                if is_set(graph.stop):
                    return
                i, j = wide(result.edges[2 * before]), wide(result.edges[2 * before + 1])
                changes.write(graph, i, j, result.change)
                for k in range(changes.size):
                    trace[draw, k] += (result.count - before) * result.change[k]
        trace[draw, changes.size] = result.count
