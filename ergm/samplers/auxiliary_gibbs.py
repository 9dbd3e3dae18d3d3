"""The Gibbs sampler of Theorem 2.1, with a move between the two wells."""

from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np

from ergm import memory, threads
from ergm.models.base import ERGM
from ergm.models.two_star.model import NAMES, TwoStarModel, as_two_star
from ergm.network.compact import CompactGraph, Complete, EdgeList
from ergm.network.network import Network, no_edges
from ergm.samplers import auxiliary_sweep as kernels
from ergm.samplers.auxiliary_sweep import Counts, Sweep
from ergm.samplers.base import Batch, Chain, Keep, Sampler, Starter

# A thread pays for itself once it has this many dyads in each sweep.
_DYADS_PER_THREAD = 2_000_000


@attrs.frozen
class AuxiliaryGibbs(Sampler):
    """Alternates φ given the graph and all dyads given φ, for two-star models with θ2 > 0.

    A sweep takes O(n²) time and O(n) memory.

    Parameters
    ----------
    flip
        After each sweep, take the complement of the graph with probability
        1 / (1 + exp(2 θ1 E(y))). That leaves the law unchanged and carries the chain between
        the wells. False gives the paper's chain, which stays in the well it falls into.
    keep_phi
        Record φ with each draw, as `Draws.phi`.
    """

    flip: bool = True
    keep_phi: bool = False

    def objection(self, model: ERGM) -> str | None:
        two_star = as_two_star(model)
        if two_star is None:
            return "it needs an undirected, unconstrained model of edges and kstar(2)"
        if two_star.theta2 <= 0 or model.n < 2:
            return "the auxiliary variables need θ2 > 0 and at least two nodes"
        return None

    def prepare(self, model: ERGM) -> Starter:
        two_star = as_two_star(model)
        assert two_star is not None
        return partial(_AuxiliaryChain, self, model, two_star)

    def ends(self, model: ERGM, rng: np.random.Generator) -> Sequence[CompactGraph]:
        return EdgeList(model.network, no_edges()), Complete(model.network)

    def watched(self, model: ERGM, batch: Batch) -> np.ndarray:
        # Flips hide slow motion within a well, so also watch what they leave alone.
        distance_from_half = np.abs(2 * batch.edge_counts - model.network.dyad_count)
        return np.column_stack([super().watched(model, batch), distance_from_half])


@attrs.frozen(eq=False)
class _Draw(CompactGraph):
    """A graph stored as the O(n) numbers from which its sweep decided every dyad."""

    network: Network
    model: TwoStarModel
    phi: np.ndarray
    key: int
    flipped: int
    known_degrees: np.ndarray

    def edges(self) -> np.ndarray:
        count = int(self.known_degrees.sum()) // 2
        memory.require(8 * count, f"A list of {count:,} edges", "Work with the degrees instead.")
        sweep = Sweep.of(self.network.n, self.model.theta1, self.model.theta2)
        sweep.phi, sweep.key, sweep.flipped = self.phi, self.key, self.flipped
        edges = np.empty((count, 2), np.int32)
        threads.interruptibly(
            lambda: kernels.rebuild(sweep, Counts.of(sweep), edges), brief=sweep.n < 1000
        )
        return edges

    def degrees(self) -> np.ndarray:
        return self.known_degrees[None]


class _AuxiliaryChain(Chain):
    def __init__(
        self,
        sampler: AuxiliaryGibbs,
        model: ERGM,
        two_star: TwoStarModel,
        initial: CompactGraph,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(model)
        self._keep_phi, self._two_star, self._rng = sampler.keep_phi, two_star, rng
        self._initial: CompactGraph | None = initial
        self._columns = [NAMES.index(name) for name in model.terms.names]
        self._sweep = Sweep.of(model.n, two_star.theta1, two_star.theta2)
        self._sweep.flips, self._sweep.degrees = sampler.flip, initial.degrees().copy()
        self._counts = [Counts.of(self._sweep)]

    @property
    def sweep_cost(self) -> float:
        return 10 + self.model.n / 3 + self.model.network.dyad_count / 300

    @property
    def edge_count(self) -> float:
        return self._sweep.degrees.sum() / 2

    def sweep(self) -> None:
        self.trace(1, 1)

    def edges(self) -> np.ndarray:
        return self.snapshot().edges()

    def snapshot(self) -> CompactGraph:
        if self._initial is not None:
            return self._initial
        sweep = self._sweep
        state = sweep.phi.copy(), sweep.key, sweep.flipped, sweep.degrees.copy()
        return _Draw(self.model.network, self._two_star, *state)

    def trace(self, draws: int, thin: int) -> Batch:
        trace = np.empty((draws, 2))
        lanes = min(self.workers, self.model.network.dyad_count // _DYADS_PER_THREAD)
        if lanes > 1:
            for draw in range(draws):
                for _ in range(thin):
                    trace[draw] = self._sweep_on(lanes)
        else:
            self._counts[0].stop = threads.stop_flag()
            kernels.fill(self._sweep, self._counts[0], self._rng, trace, thin)
            threads.check_stop()
        self._initial = None
        return Batch(trace[:, self._columns], trace[:, 0])

    def run(self, draws: int, thin: int, keep: Keep) -> Batch:
        if not self._keep_phi:
            return super().run(draws, thin, keep)
        batches = []
        for _ in range(draws):
            batch = super().run(1, thin, keep)
            # A flip turns φ over with the spins.
            phi = self._sweep.phi[None] * (-1 if self._sweep.flipped else 1)
            batches.append(attrs.evolve(batch, phi=phi))
        return Batch.joined(batches)

    def _sweep_on(self, lanes: int) -> tuple[int, int]:
        sweep, counts = self._sweep, self._counts
        counts.extend(Counts.of(sweep) for _ in range(len(counts), lanes))

        def count(lane: int) -> None:
            counts[lane].stop = threads.stop_flag()
            kernels.count(sweep, counts[lane], 1 + lane, lanes)

        kernels.begin(sweep, self._rng)
        threads.run_each(count, range(lanes), lanes)
        for lane in range(lanes):
            kernels.collect(sweep, counts[lane], lane > 0)
        return kernels.finish(sweep, self._rng)
