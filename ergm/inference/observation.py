"""What the data say about the graph. Estimators read the data through this alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.models.base import ERGM
from ergm.models.bound import BoundModel, on_space, with_terms
from ergm.models.design import AnyDesign
from ergm.network.compact import CompactGraph, EdgeList
from ergm.network.responses import require_no_gaps
from ergm.network.space import SampleSpace
from ergm.reporting.tables import Row
from ergm.runtime.resources import Resources
from ergm.samplers.graph_lists import GraphLists
from ergm.samplers.running.persistent import PersistentChains, Sample
from ergm.samplers.sample import sample
from ergm.statistics import Edges


@attrs.frozen(eq=False, slots=False)
class Observation(ABC):
    """Data about one graph of `space`."""

    #: Whether the data give the statistics, and so show whether one is as extreme as can be.
    gives_statistics: ClassVar[bool]
    #: Whether the network of the `space` is the data, and how messages refer to the data.
    is_graph: ClassVar[bool] = True
    where: ClassVar[str] = "in the observed network"

    space: SampleSpace

    @cached_property
    def observed(self) -> SampleSpace:
        """The space in which only the observed dyads are free."""
        return self.space.fixing(self.space.network.missing)

    @cached_property
    def matching(self) -> SampleSpace:
        """The graphs that match the data."""
        return self.space.freeing_only(self.space.network.missing)

    def require_information(self) -> None:
        """Raise unless the data can inform a fit."""
        require_no_gaps(self.observed, self.space.network.edges)
        if not self.observed.free_count:
            n = self.space.network.n
            raise InputError(
                f"There is nothing to fit: this network of {n} node{'s' * (n > 1)} has no dyad "
                "that is both observed and free to change."
            )

    def graph(self, model: ERGM, resources: Resources) -> CompactGraph:
        """A graph of the model's support that matches the data, if any does."""
        return EdgeList(self.space.network, self.space.network.edges)

    @property
    def imprecision(self) -> float:
        """About how many times as large the standard errors are as if the network were the data."""
        return 1.0

    def solve(self, solver: Callable[[Any], Any], problem: Any, resources: Resources) -> Any:
        """The estimate of a problem with these data, for which they may first prepare it."""
        return solver(problem)

    def statistics(self, model: ERGM) -> np.ndarray:
        """The statistics that the data give, with unobserved dyads as absent."""
        return model.terms.observed

    def gap(self, model: ERGM) -> np.ndarray:
        """Those less the statistics of the network."""
        return self.statistics(model) - model.terms.observed

    def refuse_beyond(self, model: ERGM, columns: np.ndarray) -> None:
        """Raise, as these statistics of the data lie further out than those of any graph."""
        raise NotImplementedError

    def completed(self, design: AnyDesign, model: ERGM) -> AnyDesign:
        """The design of the network in a dyad-independent model, as one of the data."""
        return design

    def centered(self, lists: GraphLists, model: ERGM) -> GraphLists:
        """All graphs, with their statistics less those of the data and not of the network."""
        return lists

    def named_targets(self, model: ERGM) -> dict[str, float]:
        """The mean statistics that data which are no graph give."""
        return {}

    def resized(self, problem: Any) -> Any:
        """A problem of these data, moved to another network, as it serves there."""
        return problem

    def rows(self) -> list[Row]:
        """What a summary says of data that are no graph."""
        return []

    @abstractmethod
    def chains(self, resources: Resources) -> PersistentChains:
        """Chains whose mean statistics an estimate must match."""

    @abstractmethod
    def draws(self, model: ERGM, count: int, resources: Resources) -> Sequence[CompactGraph]:
        """Graphs that stand for the data under `model`: at most `count`, of equal weight."""


class WholeGraph(Observation):
    """Every free dyad is observed."""

    gives_statistics = True

    def chains(self, resources: Resources) -> PersistentChains:
        return _StillChains(self, resources)

    def draws(self, model: ERGM, count: int, resources: Resources) -> Sequence[CompactGraph]:
        return [self.graph(model, resources)]


class PartOfGraph(Observation):
    """Some free dyads are unobserved, at random (Handcock and Gile, 2010)."""

    gives_statistics = False

    def require_information(self) -> None:
        super().require_information()
        if self.space.has_one_size or self.space.lower is not None:
            raise InputError(
                "With unobserved dyads, the degrees and the number of edges are unknown, so they "
                "cannot be fixed or bounded from below. Drop that constraint, or fill in the dyads."
            )

    def graph(self, model: ERGM, resources: Resources) -> CompactGraph:
        if model.support.is_whole:
            return super().graph(model, resources)
        # As few ties as the infinite coefficients allow.
        infinite = np.where(model.support.infinite, model.parameters, 0.0)
        chains = self.chains(attrs.evolve(resources, chains=1))
        chains.time *= 4
        chains.move_to(
            with_terms(BoundModel(model.terms, self.space, infinite), Edges(), coefficient=-5.0)
        )
        return chains.snapshots()[0]

    def chains(self, resources: Resources) -> PersistentChains:
        return PersistentChains(self.matching, resources)

    def draws(self, model: ERGM, count: int, resources: Resources) -> Sequence[CompactGraph]:
        return sample(on_space(model, self.matching), count, **resources.options).compact_graphs


def observation_of(space: SampleSpace) -> Observation:
    """What the space's network says."""
    return (PartOfGraph if space.is_free(space.network.missing).any() else WholeGraph)(space)


class _StillChains(PersistentChains):
    """The statistics of the data, as a sample of one draw that has no error."""

    def __init__(self, observation: Observation, resources: Resources) -> None:
        super().__init__(observation.space, resources)
        self._observation = observation

    def move_to(self, model: ERGM, rebuild: bool = False, tune: bool = True) -> None:
        statistics = self._observation.statistics(model)[None, None, None]
        self._sample = self.weighted(statistics, np.full((1, 1, 1), len(model.network.edges)))

    def sample(self, *_: Any, **__: Any) -> Sample:
        assert self._sample is not None
        return self._sample

    def snapshots(self) -> list[CompactGraph]:
        return self._starts
