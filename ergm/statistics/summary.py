"""The statistics of an observed network."""

from typing import TYPE_CHECKING, Any

from ergm.network.convert import as_network
from ergm.statistics.terms import Terms
from ergm.statistics.vocabulary import Statistics, as_statistics

if TYPE_CHECKING:
    import pandas as pd


def summary(graph: Any, statistics: Statistics) -> "pd.Series":
    """Compute statistics of a network.

    Parameters
    ----------
    graph
        A NetworkX or igraph graph, an adjacency matrix or a pandas edge list. Unobserved
        dyads count as absent.
    statistics
        A formula, a statistic, or a list of either.

    Returns
    -------
    pandas.Series
        The values, named as statnet names them.

    Examples
    --------
    >>> import ergm, networkx as nx
    >>> ergm.summary(nx.karate_club_graph(), "edges + kstar(2) + triangle")
    edges        78.0
    kstar2      528.0
    triangle     45.0
    dtype: float64
    """
    import pandas as pd

    network = as_network(graph)
    terms = Terms(as_statistics(statistics), network)
    return pd.Series(terms.evaluate(network.edges), index=terms.names)
