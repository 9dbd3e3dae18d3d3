"""Sets of nodes that a model tells from the others, and within which ties may condense."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.models.base import ERGM
from ergm.network.attributes import Categories, categorical
from ergm.network.network import Network
from ergm.network.space import SampleSpace
from ergm.statistics.base import Statistic, Term
from ergm.statistics.homophily import MatchChange
from ergm.statistics.inputs import ANY, COMPUTED, plain_settings

_FEWEST_NODES = 4


@attrs.frozen(eq=False, slots=False)
class Regions(Statistic):
    """Disjoint sets of nodes. As a statistic, it counts the edges within each.

    Attributes
    ----------
    codes
        The region of each node, or -1.
    labels
        What the nodes of each region share, such as "g = 0"; empty if that has no name.
    """

    codes: np.ndarray
    labels: tuple[str, ...]

    @classmethod
    def of(cls, codes: np.ndarray, labels: list[str] | None = None) -> Regions:
        """The classes among `codes` that are large enough to hold a phase."""
        kept = np.bincount(codes) >= _FEWEST_NODES
        named = tuple(labels[k] if labels else "" for k in np.flatnonzero(kept))
        return cls(np.where(kept[codes], np.cumsum(kept)[codes] - 1, -1).astype(np.int32), named)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of nodes in each region."""
        return np.bincount(self.codes + 1, minlength=len(self.labels) + 1)[1:]

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The nodes of each region."""
        order = np.argsort(self.codes, kind="stable").astype(np.int32)
        return np.split(order[len(order) - self.sizes.sum() :], np.cumsum(self.sizes)[:-1])

    def holding(self, dyads: np.ndarray) -> np.ndarray:
        """The region that holds both ends of each dyad, or -1."""
        tails, heads = self.codes[dyads[:, 0]], self.codes[dyads[:, 1]]
        return np.where(tails == heads, tails, -1)

    def count(self, dyads: np.ndarray) -> np.ndarray:
        """How many of the dyads each region holds."""
        return np.bincount(self.holding(dyads) + 1, minlength=len(self.labels) + 1)[1:]

    def dyad_counts(self, space: SampleSpace) -> np.ndarray:
        """The number of free dyads in each region."""
        return space.count_within(self.codes, len(self.labels))

    def random_dyads(
        self, space: SampleSpace, densities: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Each free dyad of each region, with that region's probability."""
        nodes = np.flatnonzero(self.codes >= 0).astype(np.int32)
        return space.random_dyads_within(nodes, self.codes[nodes], densities, rng)

    def thinned(self, most: int, rng: np.random.Generator) -> Regions:
        """The regions with at most so many nodes each, drawn at random."""
        codes = self.codes.copy()
        for nodes in (self.members[k] for k in np.flatnonzero(self.sizes > most)):
            codes[rng.permutation(nodes)[most:]] = -1
        return attrs.evolve(self, codes=codes)

    def bind(self, network: Network) -> Term:
        names = [f"edges among {label or 'some nodes'}" for label in self.labels]
        change = MatchChange(codes=self.codes, stride=1)
        return Term(names, change, dyad_independent=True, features=self.codes)


def regions_of(model: ERGM) -> list[Regions]:
    """All nodes; then each attribute's levels, their combinations, and the constraints' blocks."""
    network, space = model.network, model.space
    found = [(np.zeros(network.n, int), [""])]
    for levels in categories_of(model):
        found.append((levels.codes, [f"{levels.name} = {label}" for label in levels.labels]))
    if len(space.open) > 1 + (network.modes is not None):
        # Two-mode ties join two classes, so a class alone holds none.
        found.append((space.open[space.classes].argmax(axis=1), []))
    if len(found) > 2:
        columns = [codes for codes, _ in found[1:] if codes.max() < network.n / _FEWEST_NODES]
        found.append(
            (np.unique(columns or [found[0][0]], axis=1, return_inverse=True)[1].ravel(), [])
        )
    distinct: dict[bytes, Regions] = {}
    for codes, labels in reversed(found):
        regions = Regions.of(codes, labels)
        _, firsts, inverse = np.unique(regions.codes, return_index=True, return_inverse=True)
        if regions.labels:
            distinct[np.where(regions.codes < 0, -1, firsts[inverse]).tobytes()] = regions
    return sorted(distinct.values(), key=lambda regions: -regions.sizes.max())


def categories_of(model: ERGM) -> Iterator[Categories]:
    """The categories of all nodes that the model's statistics may read."""
    network, read = model.network, dict.fromkeys(plain_settings(model.terms.statistics))
    names = [name for name in network.attributes if name in read or ANY in read]
    computed = [each for each in read if isinstance(each, COMPUTED)]
    for attr in [*(x for x in ("network", "layer") if x in network.attributes), *names, *computed]:
        with suppress(InputError):
            yield categorical(network, attr)
