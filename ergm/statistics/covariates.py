"""Covariates that belong to pairs of nodes."""

from typing import Any

import attrs
import numpy as np
lazy from scipy import sparse

from ergm.network.dyad_values import dyad_values, dyads_in, graph_attribute
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Floats, Ints, Longs
from ergm.statistics.base import Change, Statistic, Term
from ergm.statistics.combining import Entries, combined, product
from ergm.statistics.edges import Edges
from ergm.statistics.terms import Terms


class MatrixChange(Change):
    """An entry of a matrix that is dense, or else in compressed sparse rows."""

    #: Each node's row and column.
    places: Longs
    #: The length of a dense row; 0 if sparse.
    width: int
    values: Floats
    row_starts: Longs
    columns: Ints

    def entries(self, network: Network) -> np.ndarray:
        """The dyads at which a sparse matrix has entries."""
        rows = np.repeat(np.arange(len(self.row_starts) - 1), np.diff(self.row_starts))
        dyads = np.column_stack([rows, self.columns]).astype(np.int32)
        if len(self.row_starts) <= network.n:  # Its rows and columns are the two modes.
            modes = [np.flatnonzero(np.equal(network.modes, mode)) for mode in (0, 1)]  # type: ignore[arg-type]
            dyads[:] = np.column_stack([nodes[ends] for nodes, ends in zip(modes, dyads.T)])
        return network.oriented(dyads)

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        row, column = self.places[i], self.places[j]
        if self.width:
            out[0] += self.values[row * self.width + column]
            return
        low, high = self.row_starts[row], self.row_starts[row + 1]
        while low < high:
            middle = (low + high) >> 1
            if self.columns[middle] < column:
                low = middle + 1
            else:
                high = middle
        if low < self.row_starts[row + 1] and self.columns[low] == column:
            out[0] += self.values[low]


@attrs.frozen(eq=False)
class EdgeCov(Statistic, dyad_independent=True):
    """The sum over edges (i, j) of a covariate x_ij.

    Parameters
    ----------
    x
        The covariate, or the name of a graph attribute that holds it. An array or SciPy sparse
        matrix follows the order of the nodes; it is n by n, or first mode by second. A
        DataFrame or a NetworkX graph is aligned by label. It must be symmetric unless the
        network is directed. For several networks, give a list with one for each.
    attrname
        For a graph, the edge attribute that holds the values, or False to count each edge as 1.
        It is needed if the edges carry numbers. It also names the statistic.
    """

    x: Any
    attrname: str | bool | None = None

    def bind(self, network: Network) -> Term:
        source, name = self.x, self.attrname or None
        if isinstance(source, str):
            source, name = graph_attribute(network, source), name or source
        matrix, places = dyad_values(network, source, name, self.attrname)
        if isinstance(matrix, np.ndarray):
            change = MatrixChange(places=places, width=matrix.shape[1], values=matrix)
        else:
            rows = {"row_starts": matrix.indptr, "columns": matrix.indices}
            change = MatrixChange(places=places, values=matrix.data, **rows)
        names = ["edgecov" if name is None else f"edgecov.{name}"]
        return Term(names, change, dyad_independent=True)


def ties_as_covariate(network: Network, edges: np.ndarray) -> EdgeCov:
    """The statistic that counts how many of these edges a graph has."""
    ties = sparse.coo_array((np.ones(len(edges)), edges.T), (network.n,) * 2)
    return EdgeCov(ties if network.directed else ties + ties.T, "given")


class DyadStateChange(Change):
    """A tie makes its pair mutual, or else tied upward or downward in the order of the nodes."""

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        if graph.has_edge(j, i):
            out[0] += 1
            out[1 + (i < j)] -= 1
        else:
            out[1 + (i > j)] += 1


class DyadCov(EdgeCov, dyad_independent=False):
    """The sum of a symmetric covariate over the pairs in each state; without direction, `edgecov`.

    A directed network has three values: for mutual pairs, for those tied only from the earlier node
    to the later (`utri`), and for those tied only the other way (`ltri`).
    """

    def bind(self, network: Network) -> Term:
        term = super().bind(attrs.evolve(network, directed=False))
        name = term.names[0].replace("edgecov", "dyadcov", 1)
        if not network.directed:
            return attrs.evolve(term, names=[name])
        names = [f"{name}.{state}" for state in ("mutual", "utri", "ltri")]
        return product(Term(names, DyadStateChange(), reciprocal=True), term, names)


@attrs.frozen(eq=False)
class Hamming(Statistic, dyad_independent=True):
    """The number of dyads in which the network differs from another.

    Parameters
    ----------
    x
        The other network, given as for `edgecov`; by default the observed one.
    cov, attrname
        What each dyad counts instead of 1, given as for `edgecov`.
    """

    x: Any = None
    cov: Any = None
    attrname: str | bool | None = None

    def bind(self, network: Network) -> Term:
        ties = network.edges if self.x is None else dyads_in(network, self.x)
        every = Edges() if self.cov is None else EdgeCov(self.cov, self.attrname)
        parts = [every.bind(network), ties_as_covariate(network, ties).bind(network)]
        parts[1] = parts[1] if self.cov is None else product(parts[0], parts[1], ["shared"])
        terms = Terms([every, every], network, parts)
        names = ["hamming", *(x for x in (self.x, self.cov, self.attrname) if isinstance(x, str))]
        term = combined(terms, Entries.of([[1, -2]]), [".".join(names)])
        return attrs.evolve(term, empty=terms.evaluate(ties)[0])
