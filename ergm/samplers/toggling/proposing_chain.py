"""What the chains of `Metropolis` on binary and on valued ties have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ergm.models.base import ERGM
from ergm.network.compact import CompactGraph
from ergm.runtime.checkpoint import Arrays
from ergm.samplers.toggling.graph_chain import GraphChain
from ergm.samplers.toggling.mixture import Mixture, surveyed_weights
from ergm.samplers.toggling.proposals import Births

SHORTEST_SWEEP = 16
#: With more than this share of the dyads tied, taking them in turn is faster than proposing.
DENSE = 0.25
#: With fewer dyads, a chain that persists could cycle.
MANY_DYADS = 50
# The least weight of a proposal that the user has named.
_LEAST_WEIGHT = 0.05


class ProposingChain(GraphChain):
    """A chain whose new ties come from a mixture of `births`, with weights that it tunes.

    If it `may_drop` proposals, one that does not help gets no weight.
    """

    _moves: Any

    def __init__(
        self,
        model: ERGM,
        births: Sequence[Births],
        may_drop: bool,
        may_scan: bool,
        initial: CompactGraph,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(model, self._start_at(model, initial), rng, self._most_toggles(model))
        self._births, self._may_drop, self._may_scan = births, may_drop, may_scan
        self._moves = self._new_moves()
        self._mix(np.ones(len(births)))
        self._fit_moves_to_graph()

    def _start_at(self, model: ERGM, initial: CompactGraph) -> CompactGraph:
        return initial

    @abstractmethod
    def _most_toggles(self, model: ERGM) -> int:
        """How many changes one move may weigh."""

    @abstractmethod
    def _new_moves(self) -> Any:
        """The struct that the kernel takes. It has a `mixture`."""

    @abstractmethod
    def _fit_moves_to_graph(self) -> None:
        """Set the kinds of move, and the length of a sweep."""

    @property
    @abstractmethod
    def _has_births(self) -> bool:
        """Whether those moves draw from the mixture."""

    def tune(self) -> None:
        super().tune()
        self._fit_moves_to_graph()
        if len(self._births) == 1 or not self._has_births:
            return
        if (weights := surveyed_weights(self, self._births)) is not None:
            self._mix(weights + (0 if self._may_drop else _LEAST_WEIGHT))

    def state(self) -> Arrays:
        return super().state() | self._moves.numbers() | {"weights": self._weights}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._mix(state["weights"])
        self._moves.set_numbers(state)

    def _mix(self, weights: np.ndarray) -> None:
        self._weights, self._moves.mixture = weights, Mixture.of(self._births, weights)
