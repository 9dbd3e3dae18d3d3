"""The interface between a sampling strategy and the runner."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np

from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph, DyadBits, EdgeList, as_graph, pack
from ergm.runtime import threads
from ergm.runtime.checkpoint import Arrays
from ergm.samplers.phases.ends import opposite_ends

#: The last is for estimators alone: the statistics with their control variates.
type Keep = Literal["graphs", "degrees", "statistics", "controls"]
type Starter = Callable[[CompactGraph, np.random.Generator], "Chain"]


@attrs.frozen(eq=False)
class Batch:
    """What was recorded of consecutive draws. Every field has a row for each draw."""

    statistics: np.ndarray
    edge_counts: np.ndarray
    degrees: np.ndarray | None = None
    graphs: Sequence[CompactGraph] | None = None
    phi: np.ndarray | None = None
    controls: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.statistics)

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        """The draws of several batches, one after another."""
        if len(batches) == 1:
            return batches[0]
        fields: dict[str, Any] = {}
        for name in attrs.fields_dict(cls):
            parts = [getattr(batch, name) for batch in batches]
            if isinstance(parts[0], np.ndarray):
                fields[name] = np.concatenate(parts)
            elif parts[0] is not None:
                fields[name] = [item for part in parts for item in part]
        return cls(**fields)

    def taken(self, order: np.ndarray) -> Self:
        """These draws, in this order."""
        fields = attrs.asdict(self, recurse=False, filter=lambda _, value: value is not None)
        graphs = self.graphs and [self.graphs[k] for k in order]
        arrays = {name: rows[order] for name, rows in fields.items() if name != "graphs"}
        return attrs.evolve(self, graphs=graphs, **arrays)

    def arrays(self) -> Arrays:
        """The batch as named arrays, for a checkpoint or another process."""
        fields = attrs.asdict(self, recurse=False, filter=lambda _, value: value is not None)
        for number, graph in enumerate(fields.pop("graphs", ())):
            fields |= {f"{number} {name}": array for name, array in graph.arrays().items()}
        return fields

    @classmethod
    def from_arrays(cls, arrays: Arrays, chain: Chain) -> Self:
        """The batch of `chain` that gave these `arrays`. Other arrays may be among them."""
        fields: Arrays = {name: arrays.get(name) for name in attrs.fields_dict(cls)}
        graphs: dict[str, Arrays] = {}
        for key, array in arrays.items():
            number, _, name = key.partition(" ")
            if name:
                graphs.setdefault(number, {})[name] = array
        fields["graphs"] = [chain.graph_from(each) for each in graphs.values()] or None
        return cls(**fields)


class Chain(ABC):
    """The moving state of one Markov chain.

    A subclass writes `sweep` and `edges`. The other methods work through those two, and
    can be overridden for speed.
    """

    #: Threads that one sweep may use. The runner sets it.
    workers = 1

    def __init__(self, model: ERGM) -> None:
        self.model = model

    @abstractmethod
    def sweep(self) -> None:
        """Advance by one sweep, which must leave the model's law unchanged."""

    @abstractmethod
    def edges(self) -> np.ndarray:
        """The current edges, as rows (i, j) of node numbers."""

    def values_of(self, edges: np.ndarray) -> np.ndarray | None:
        """The values of those edges, or None if ties are binary."""
        return None

    @property
    def sweep_cost(self) -> float:
        """Roughly the time of a sweep, counted in compiled updates of one dyad."""
        return 100.0 * (self.model.space.free_count + 100)

    @property
    def edge_count(self) -> float:
        """About how many edges the next draws will have."""
        return len(self.edges())

    @property
    def control_cost(self) -> float:
        """As `sweep_cost`, for the control variates of a draw; infinite if there are none."""
        return math.inf

    @property
    def has_exact_controls(self) -> bool:
        """Whether they sum over all dyads, and not over a sample."""
        return False

    def tune(self) -> None:  # noqa: B027 - most chains have nothing to tune
        """Adapt to the current graph. Called only during burn-in."""

    def retarget(self, model: ERGM) -> bool:
        """Carry on under another model of the same space, if this chain can. Says whether."""
        return False

    def snapshot(self) -> CompactGraph:
        """A copy of the current graph."""
        network, edges = self.model.network, np.array(self.edges(), np.int32).reshape(-1, 2)
        return pack(network, network.oriented(edges), self.values_of(edges))

    def state(self) -> Arrays:
        """The numbers and arrays that executors and checkpoints need, besides the generator.

        To go on, a new chain is started at the state's "edges", if it has any, and then given
        the state by `restore`. Override both if more than the graph decides later draws.
        """
        return {"edges": np.array(self.edges(), np.int32).reshape(-1, 2)}

    def restore(self, state: Arrays) -> None:  # noqa: B027 - the edges came with the start
        """Take on a `state`."""

    def graph_from(self, arrays: Arrays) -> CompactGraph:
        """The snapshot that gave these `CompactGraph.arrays`."""
        if "bits" in arrays:
            return DyadBits(self.model.network, arrays["bits"])
        return EdgeList(self.model.network, arrays["rows"], arrays.get("values"))

    def trace(self, draws: int, thin: int) -> Batch:
        """Advance by `thin` sweeps, `draws` times, and record only the statistics."""
        statistics, edge_counts = np.empty((draws, len(self.model.terms))), np.empty(draws)
        for draw in range(draws):
            for _ in range(thin):
                threads.check_stop()
                self.sweep()
            statistics[draw], edge_counts[draw] = self.measure()
        return Batch(statistics, edge_counts)

    def measure(self) -> tuple[np.ndarray, float]:
        """The statistics of the current graph, and its number of edges."""
        graph = as_graph(self.model.network, self.snapshot())
        return self.model.terms.evaluate(graph), len(graph.edges())

    def run(self, draws: int, thin: int, keep: Keep) -> Batch:
        """Like `trace`, but also record what `keep` asks for."""
        if keep == "statistics":
            return self.trace(draws, thin)
        traces, graphs, degrees = [], [], []
        for _ in range(draws):
            traces.append(self.trace(1, thin))
            if keep == "graphs":
                graphs.append(self.snapshot())
            else:
                degrees.append(self.snapshot().degrees())
        if keep == "graphs":
            return attrs.evolve(Batch.joined(traces), graphs=graphs)
        return attrs.evolve(Batch.joined(traces), degrees=np.array(degrees))


class TracingChain(Chain):
    """A chain that writes `trace` in place of `sweep`."""

    def sweep(self) -> None:
        self.trace(1, 1)


class Sampler(ABC):
    """A strategy for drawing graphs. It holds settings only; a `Chain` holds the state."""

    #: Whether every sweep is an independent draw, so that no burn-in or thinning is needed.
    exact: ClassVar[bool] = False
    #: Whether it can draw valued ties.
    takes_values: ClassVar[bool] = False

    @abstractmethod
    def prepare(self, model: ERGM) -> Starter:
        """Return ``start(initial, rng)``, which makes a chain at the graph `initial`."""

    def objection(self, model: ERGM) -> str | None:
        """Why this sampler cannot serve `model`, or None if it can."""
        return "the ties have values" if model.network.is_valued and not self.takes_values else None

    def knows_phases(self, model: ERGM) -> bool:
        """Whether its chains see to the model's phases themselves, so that none need be sought."""
        return self.exact

    def ends(self, model: ERGM, rng: np.random.Generator) -> Sequence[CompactGraph]:
        """Two graphs far apart. Chains from both must come to agree."""
        return opposite_ends(model, rng)

    def watched(self, model: ERGM, batch: Batch) -> np.ndarray:
        """The columns by which mixing is judged: the statistics, then the edge count."""
        return np.column_stack([batch.statistics, batch.edge_counts])
