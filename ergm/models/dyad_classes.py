"""Groups of nodes that a model's dyad-independent terms cannot tell apart."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np

from ergm.models.base import ERGM
from ergm.models.valued.laws import EXACT, ROUGH, DyadLaws
from ergm.network.graph import Graph
from ergm.network.network import no_edges
from ergm.network.space import SampleSpace
from ergm.numerics import joint_codes
from ergm.statistics.terms import Terms

_VALUES_PER_CHUNK = 2**20


@attrs.frozen(eq=False, slots=False)
class DyadClasses:
    """A partition of the nodes. Work on dyads can be done once for each pair of classes.

    Attributes
    ----------
    codes
        The class of each node.
    exact
        Whether the nodes of a class are interchangeable, and not merely alike.
    """

    terms: Terms
    space: SampleSpace
    codes: np.ndarray
    exact: bool

    @classmethod
    def of(cls, terms: Terms, space: SampleSpace) -> Self:
        """The coarsest classes of interchangeable nodes."""
        parts = [part for part in terms.parts if part.dyad_independent]
        if len(columns := [part.classes for part in parts if part.classes is not None]) < len(
            parts
        ):
            return cls(terms, space, np.arange(space.network.n), exact=True)
        return cls(terms, space, joint_codes([space.classes, *columns], space.network.n), True)

    def coarsened(self, most: int) -> Self:
        """At most about `most` classes, by merging nodes with neighbouring features."""
        columns = _feature_ranks(self.terms)
        bins = most
        while True:
            binned = (ranks * min(bins, ranks.max() + 1) // (ranks.max() + 1) for ranks in columns)
            codes = joint_codes([self.space.classes, *binned], len(self.codes))
            if codes.max() < most or bins == 1:
                return type(self)(self.terms, self.space, codes, exact=False)
            bins = bins * 2 // 3

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of nodes in each class."""
        return np.bincount(self.codes)

    @cached_property
    def members(self) -> np.ndarray:
        """The nodes, class after class."""
        return np.argsort(self.codes, kind="stable").astype(np.int32)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each class begins in `members`."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def pairs(self) -> np.ndarray:
        """The pairs of classes that hold free dyads, oriented like those dyads."""
        network, first = self.space.network, self.members[self.starts]
        blocks = self.space.classes[first]
        wanted = self.space.open[np.ix_(blocks, blocks)]
        wanted[np.diag_indices_from(wanted)] &= self.sizes > 1
        if network.modes is not None:
            wanted &= (network.modes[first] == 0)[:, None]
        elif not network.directed:
            wanted = np.triu(wanted)
        return np.argwhere(wanted).astype(np.int32)

    @property
    def dyad_counts(self) -> np.ndarray:
        """The number of dyads in each of `pairs`, fixed ones included."""
        tails, heads = self.pairs.T
        ordered = self.sizes[tails] * (self.sizes[heads] - (tails == heads))
        return ordered // np.where((tails == heads) & (not self.space.network.directed), 2, 1)

    def examples(self, rng: np.random.Generator | None = None) -> np.ndarray:
        """One dyad from each of `pairs`: a random one, or without `rng` always the same."""
        sizes = self.sizes[self.pairs]
        places = np.zeros_like(sizes) if rng is None else rng.integers(sizes)
        loops = (self.pairs[:, 0] == self.pairs[:, 1]) & (places[:, 0] == places[:, 1])
        places[:, 1] = (places[:, 1] + loops) % sizes[:, 1]
        return self.space.network.oriented(self.members[self.starts[self.pairs] + places])

    def count(self, dyads: np.ndarray) -> np.ndarray:
        """How many of these oriented dyads fall in each of `pairs`."""
        ends, size = self.codes[dyads], len(self.sizes)
        if self.space.network.kind == "undirected":
            ends = np.sort(ends, axis=1)
        counts = np.bincount(ends[:, 0] * size + ends[:, 1], minlength=size * size)
        return counts.reshape(size, size)[tuple(self.pairs.T)]

    def changes(self, dyads: np.ndarray) -> np.ndarray:
        """The change statistics of the dyad-independent terms; zero for the others."""
        return self.terms.independent_part.change_statistics(self._edgeless, dyads)

    def log_odds(self, dyads: np.ndarray, model: ERGM) -> np.ndarray:
        """What the dyad-independent terms add to the log-odds of a tie in each dyad."""
        if model.network.is_valued:
            tolerance = ROUGH if model.parameters[~self.terms.independent_columns].any() else EXACT
            laws = DyadLaws(self.terms.independent_part, self._edgeless, tolerance)
            return laws.at(model.parameters, model.support).describe(dyads).log_odds
        chunks = np.array_split(dyads, 1 + len(dyads) * len(self.terms) // _VALUES_PER_CHUNK)
        return np.concatenate([model.log_odds(self.changes(chunk)) for chunk in chunks])

    @cached_property
    def _edgeless(self) -> Graph:
        return Graph.empty(self.terms.network, no_edges())


def by_past(terms: Terms, space: SampleSpace) -> list[tuple[Terms, SampleSpace]]:
    """Parts of a space, with terms that serve for each: its new ties and its old ones.

    On each, terms that look at the wave before depend on the nodes alone, and so have classes.
    """
    if len(terms.by_past) == 1 or (past := space.network.past) is None:
        return [(terms, space)]
    return list(zip(terms.by_past, [space.fixing(past.edges), space.freeing_only(past.edges)]))


def _feature_ranks(terms: Terms) -> list[np.ndarray]:
    """A column of ranks for each feature that the dyad-independent terms declare."""
    columns = []
    for part in terms.parts:
        if part.dyad_independent and part.features is not None:
            features = np.asarray(part.features).reshape(terms.network.n, -1)
            columns += [np.unique(column, return_inverse=True)[1] for column in features.T]
    return columns
