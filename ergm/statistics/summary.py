"""The statistics of an observed network."""

from collections.abc import Sequence
from typing import Any

lazy import pandas as pd

from ergm.network.convert import several
from ergm.network.joining import separated
from ergm.network.network import Network
from ergm.statistics.base import Statistic
from ergm.statistics.curved import Curved
from ergm.statistics.inputs import nested
from ergm.statistics.networks import N
from ergm.statistics.operators import Offset
from ergm.statistics.pooled import adding_up
from ergm.statistics.response import Response
from ergm.statistics.terms import Terms
from ergm.statistics.vocabulary import Statistics, as_statistics


def summary(
    graph: Any, statistics: Statistics, *, response: str | None = None, reference: Any = None
) -> Any:
    """Compute statistics of a network.

    Parameters
    ----------
    graph
        A NetworkX or igraph graph, or what `read_network` reads without options. Unobserved
        dyads count as absent. It may be a list of networks, or a dict that names them.
    statistics
        A formula, a statistic, or a list of either.
    response, reference
        As for `ergm.fit`. The reference is only checked against the values.

    Returns
    -------
    pandas.Series
        The values, named as statnet names them. A curved term whose decay is not fixed gives
        the counts that it weighs, such as ``esp#1``, ``esp#2`` and so on.
    pandas.DataFrame
        For several networks, a row for each. A statistic that one of them lacks is NaN there. The
        sums of the columns are the statistics that a fit to them all matches.

    Examples
    --------
    >>> import ergm, networkx as nx
    >>> ergm.summary(nx.karate_club_graph(), "edges + kstar(2) + triangle")
    edges        78.0
    kstar2      528.0
    triangle     45.0
    dtype: float64
    """
    given, ties = as_statistics(statistics), Response.of(response, reference)
    if (named := several(graph)) is None:
        return _summary(ties.read(graph), given)
    if any(isinstance(each, N) for each in nested(given)):
        networks = separated(ties.read_joined(graph))  # Each then knows of the others.
    else:
        networks = ties.read_each(list(named.values()))
    rows = [_summary(network, given) for network in networks]
    return pd.DataFrame(rows, pd.Index(list(named), name="network", tupleize_cols=False))


def _summary(network: Network, statistics: Sequence[Statistic]) -> pd.Series:
    given = adding_up(statistics, network, summary=True)
    distributions = [_distribution(statistic, network) for statistic in given]
    plain = [statistic for statistic, counts in zip(given, distributions) if counts is None]
    computed = iter(_values(plain, network) if plain else [])
    rows = [row for counts in distributions for row in counts or next(computed)]
    return pd.Series([value for _, value in rows], [name for name, _ in rows], float)


def _values(statistics: list[Statistic], network: Network) -> list[list[tuple[str, float]]]:
    """The names and values of each statistic, from one pass over the edges."""
    terms = Terms(statistics, network)
    rows = list(zip(terms.names, terms.evaluate(network.edges)))
    return [rows[place] for place in terms.slices]


def _distribution(statistic: Statistic, network: Network) -> list[tuple[str, float]] | None:
    """The counts behind a curved statistic whose shape is not fixed; otherwise None."""
    inner, pattern = statistic, "{}"
    if isinstance(statistic, Offset):
        inner, pattern = statistic.statistic, "offset({})"
    if not isinstance(inner, Curved) or inner.fixed:
        return None
    return [(pattern.format(name), count) for name, count in inner.distribution(network).items()]
