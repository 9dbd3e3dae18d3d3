"""The result of `ergm.evolve`."""

import numbers
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx
lazy import pandas as pd

from ergm.errors import InputError
from ergm.models.base import ERGM
from ergm.network.tie_spells import TieSpells
from ergm.samplers.evolving.runs import Run
from ergm.samplers.evolving.updates import edited


@attrs.frozen(eq=False, slots=False, repr=False)
class Evolution:
    """Runs of a network over time. `ergm.evolve` returns one. Step 0 is the start.

    Attributes
    ----------
    model
        The model of the first step.
    steps
        The number of steps in each run.
    """

    model: ERGM
    steps: int
    _runs: Sequence[Run]
    _keeps_ties: bool

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        return f"<Evolution of {self.model.n:,} nodes: {len(self):,} × {self.steps:,} steps>"

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """The monitored values and any that `update` returned, by run and step."""
        names = dict.fromkeys(name for run in self._runs for name in run.columns)
        lacking = np.full(self.steps + 1, np.nan)
        columns = {
            x: np.concatenate([r.columns.get(x, lacking) for r in self._runs]) for x in names
        }
        return pd.DataFrame(columns, self._index(0))

    @cached_property
    def changes(self) -> pd.DataFrame:
        """How many ties `formed` and `dissolved`, by run and step."""
        ended, formed = np.concatenate([run.toggles.counts for run in self._runs]).T
        return pd.DataFrame({"formed": formed, "dissolved": ended}, self._index(1))

    @property
    def proposals_per_step(self) -> float:
        """The mean length of a step's chain, as it was measured."""
        return sum(run.proposals for run in self._runs) / len(self) / self.steps

    def graph(self, run: int = 0, step: int = -1) -> nx.Graph:
        """The network at a step, by default the last. Each edge has its `age`."""
        step = _position(step, self.steps + 1, "step")
        ties = self._spells(run).at(step)
        network = edited(self.model.network, self._runs[run].edits[:step])
        graph = network.to_networkx(ties.dyads)
        ages = (step + 1 - ties.onsets).astype(int).tolist()
        nx.set_edge_attributes(graph, dict(zip(network.labelled(ties.dyads), ages)), "age")
        return graph

    def spells(self, run: int = 0) -> pd.DataFrame:
        """A row for each spell of a tie: its `source`, `target`, `onset` and `end`.

        The onset is its first step, which is 0 or less for a tie of the start. The end is the first
        step without it, or NaN if it is still there.
        """
        spells = self._spells(run)
        labels = pd.Index(self.model.network.labels, tupleize_cols=False)
        tails, heads = (labels.take(nodes) for nodes in spells.dyads.T)
        ends = np.where(np.isinf(spells.ends), np.nan, spells.ends)
        return pd.DataFrame(
            {"source": tails, "target": heads, "onset": spells.onsets.astype(int), "end": ends}
        )

    def _spells(self, run: int) -> TieSpells:
        if not self._keeps_ties:
            raise InputError("Only the statistics were kept. Run it again with keep='ties'.")
        network, run = self.model.network, _position(run, len(self), "run")
        if run not in self._last_read:
            self._last_read.clear()
            self._last_read[run] = TieSpells.at_start(network).after(
                self._runs[run].toggles, 1, network
            )
        return self._last_read[run]

    @cached_property
    def _last_read(self) -> dict[int, TieSpells]:
        return {}

    def _index(self, first: int) -> pd.MultiIndex:
        levels = range(len(self)), range(first, self.steps + 1)
        return pd.MultiIndex.from_product(levels, names=["run", "step"])


def _position(index: Any, count: int, what: str) -> int:
    if isinstance(index, numbers.Integral) and -count <= int(index) < count:
        return int(index) % count
    raise InputError(f"There is no {what} {index!r}; they go from 0 to {count - 1}.")
