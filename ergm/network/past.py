"""What a model of one step in time is conditional on: the wave before."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np

from ergm.runtime.compiling import Ints, Longs, Struct
from ergm.runtime.compiling.machine import wide

if TYPE_CHECKING:
    from ergm.network.network import Network


class DyadSet(Struct):
    """Some dyads, for a quick test of whether one is among them."""

    #: For each node, a bit for each remainder by 64 of a partner. It turns most dyads away.
    masks: Longs
    starts: Longs
    partners: Ints

    @classmethod
    def of(cls, network: Network, dyads: np.ndarray) -> Self:
        """The set of these dyads of a network."""
        dyads = dyads if network.directed else np.concatenate([dyads, dyads[:, ::-1]])
        tails, heads = np.divmod(np.sort(network.keys(dyads)), network.n)
        np.bitwise_or.at(masks := np.zeros(network.n, np.int64), tails, 1 << (heads & 63))
        starts = np.searchsorted(tails, np.arange(network.n + 1))
        return cls(masks=masks, starts=starts, partners=heads)

    @Struct.method
    def holds(self, i: int, j: int) -> bool:
        """Whether the dyad is in the set."""
        if not self.masks[i] >> (j & 63) & 1:
            return False
        place, count = self.starts[i], self.starts[i + 1] - self.starts[i]
        while count > 1:
            half = count >> 1
            place += half * (self.partners[place + half] <= j)
            count -= half
        return wide(self.partners[place]) == j


@attrs.frozen(eq=False, slots=False)
class Past:
    """The wave before each of the waves that a network holds.

    Attributes
    ----------
    edges
        The ties of that wave, between the network's own nodes.
    unknown
        The dyads that were unobserved then. `edges` has them as they were last seen.
    variables
        A column for ``.Time`` and each other variable of `lm`, with a row for each transition so
        far. The last rows are the network's own.
    fitted
        How many of those rows belong to the series from which the model comes, if there is one.
    same_nodes
        Whether all waves have the same nodes.
    following
        If the network holds observed waves, the one after the last.
    ages
        For how many steps each of the `edges` has lasted, if that is known.
    notes
        What a reader of a fit should know about how the waves were joined.
    """

    edges: np.ndarray
    unknown: np.ndarray = attrs.Factory(lambda self: self.edges[:0], takes_self=True)
    variables: Mapping[str, Sequence[Any]] = {".Time": [1], ".TimeID": [1], ".TimeDelta": [1]}
    fitted: int = 0
    same_nodes: bool = True
    following: Network | None = None
    ages: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)

    @property
    def is_observed(self) -> bool:
        """Whether the waves that come after it are data, and not a prediction."""
        return self.following is not None

    @cached_property
    def _sets(self) -> dict[bool, DyadSet]:
        return {}

    def compiled(self, network: Network) -> DyadSet:
        """The `edges`, for compiled code."""
        if network.directed not in self._sets:
            self._sets[network.directed] = DyadSet.of(network, self.edges)
        return self._sets[network.directed]

    def later(self, steps: int) -> dict[str, list[Any]]:
        """The `variables` with so many more transitions, each as long as the last."""
        rows = {name: [*column, *[column[-1]] * steps] for name, column in self.variables.items()}
        for name, pace in (".Time", self.variables[".TimeDelta"][-1]), (".TimeID", 1):
            known = self.variables[name]
            rows[name] = [*known, *(known[-1] + pace * k for k in range(1, steps + 1))]
        return rows
