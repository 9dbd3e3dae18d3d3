"""The statistics of a network as its ties form and end."""

from collections.abc import Sequence

import attrs
import numpy as np

from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.network.tie_spells import TieSpells, Toggles
from ergm.reporting.tables import distinct
from ergm.runtime.compiling import compiled
from ergm.runtime.compiling.machine import keep_scalar, pointer_to, wide
from ergm.statistics.ages import OfAges
from ergm.statistics.base import Statistic
from ergm.statistics.terms import Changes, Terms


class Follower:
    """Terms on a graph that is told of each toggle."""

    def __init__(self, terms: Terms, edges: np.ndarray) -> None:
        self.terms = terms
        self._graph, self._changes, self.values = terms.build(edges)
        self._start = edges, self.values.copy()

    def restart(self, edges: np.ndarray) -> None:
        """Go back to the first graph, from the one with these edges."""
        self._graph.discard(edges)
        self._graph.extend(self._start[0])
        self.values[:] = self._start[1]

    def follow(self, toggles: Toggles) -> np.ndarray:
        """For each step, the statistics once its ties have ended, and once the new have formed."""
        trace, graph = np.empty((len(toggles.counts), 2, len(self.terms))), self._graph
        graph.run(_replay, self._changes, graph, toggles.dyads, toggles.counts, self.values, trace)
        for place, known in self._changes.known_values() if self.terms.has_state else ():
            self.values[place] = known
        return trace


class Monitor:
    """Statistics, also of the ages of ties, on nodes whose attributes stay as they are."""

    def __init__(self, statistics: Sequence[Statistic], terms: Terms, ties: TieSpells) -> None:
        """The `terms` are those `statistics` that need no ages, and `ties` those that are there."""
        self._statistics, self._ties = statistics, ties
        self._has_ages = len(terms.parts) < len(statistics)
        self._follower = Follower(terms, ties.dyads)

    def restart(self, edges: np.ndarray, ties: TieSpells) -> None:
        """Go back from these edges to the `ties` with which it began."""
        self._follower.restart(edges)
        self._ties = ties

    def on(self, network: Network, edges: np.ndarray) -> Monitor:
        """The monitor of the same ties, which are these, on nodes with other attributes."""
        ties = self._ties if self._has_ages else attrs.evolve(self._ties, dyads=edges)
        return Monitor(self._statistics, terms_without_ages(self._statistics, network), ties)

    def now(self, step: int) -> dict[str, np.ndarray]:
        """The values at the step that the network has reached."""
        return self._columns(self._follower.values[None].copy(), self._ties, range(step, step + 1))

    def follow(self, toggles: Toggles, first: int) -> dict[str, np.ndarray]:
        """The values after each of some steps, of which this is the number of the first."""
        steps, spells = range(first, first + len(toggles.counts)), self._ties
        if self._has_ages:
            spells = spells.after(toggles, first, self._follower.terms.network)
            self._ties = spells.at(steps.stop - 1)
        return self._columns(self._follower.follow(toggles)[:, 1], spells, steps)

    def _columns(
        self, values: np.ndarray, spells: TieSpells, steps: range
    ) -> dict[str, np.ndarray]:
        terms, pairs = self._follower.terms, list[tuple[str, np.ndarray]]()
        places = iter(zip(terms.parts, terms.slices))
        for statistic in self._statistics:
            if isinstance(statistic, OfAges):
                pairs += statistic.over(spells, steps, terms.network).items()
            else:
                part, place = next(places)
                pairs += zip(part.names, values[:, place].T)
        return dict(zip(distinct(name for name, _ in pairs), (column for _, column in pairs)))


def terms_without_ages(statistics: Sequence[Statistic], network: Network) -> Terms:
    """The `terms` for a `Monitor`."""
    return Terms([each for each in statistics if not isinstance(each, OfAges)], network)


@compiled
def _replay(
    changes: Changes,
    graph: Graph,
    dyads: np.ndarray,
    counts: np.ndarray,
    values: np.ndarray,
    trace: np.ndarray,
) -> None:
    done = 0
    for step in range(len(counts)):
        for forms in range(2):
            row = pointer_to(trace[step, forms])
            for index in range(done, done + counts[step, forms]):
                if graph.halted():
                    return
                i, j = wide(dyads[index, 0]), wide(dyads[index, 1])
                if not forms:
                    graph.remove(i, j)
                changes.write(graph, i, j, row)
                for k in range(changes.size):
                    keep_scalar()
                    values[k] += row[k] if forms else -row[k]
                if forms:
                    graph.add(i, j)
            done += counts[step, forms]
            for k in range(changes.size):
                keep_scalar()
                row[k] = values[k]
