"""From a researcher's data to a NetworkX graph."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs
lazy import networkx as nx

from ergm.errors import InputError
from ergm.reading import sources
from ergm.reading.cells.sheets import Sheet
from ergm.reading.checking import CheckedTies, check
from ergm.reading.covariates import aligned
from ergm.reading.layouts.matrices import Matrix
from ergm.reading.node_tables import add_nodes, listed_nodes
from ergm.reading.options import READING_OPTIONS, Options
from ergm.reading.selection import select
from ergm.reading.ties import Ties
from ergm.runtime.files import as_path
from ergm.runtime.memory import collector_paused
from ergm.spelling import keys

#: What gives a covariate's nodes the labels that the network's have been given.
type Relabel = Callable[[Any], None] | None


@collector_paused()
def read_network(
    path: Any,
    *,
    nodes: Any = None,
    covariates: Mapping[str, Any] | None = None,
    directed: bool | None = None,
    two_mode: bool | None = None,
    layout: str | None = None,
    header: bool | None = None,
    source: str | int | None = None,
    target: str | int | Sequence[str | int] | None = None,
    weight: str | int | bool | None = None,
    response: str | None = None,
    relation: Any = None,
    time: Any = None,
    repeats: str | None = None,
    unobserved: float | Iterable[float] | None = None,
    impossible: float | Iterable[float] | None = None,
    forced: float | Iterable[float] | None = None,
    node_id: str | int | bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    nodes_sheet: str | None = None,
    na: Iterable[str] | None = None,
    drop_loops: bool = False,
    quiet: bool = False,
) -> nx.Graph:
    """Read a network from a file, a DataFrame or an array, and say on stderr what was read.

    An option left at None is worked out from the data. Where they are ambiguous, the error
    names the option that settles it.

    Parameters
    ----------
    path
        An edge list, a nomination list or a matrix: in a text file, a workbook, a DataFrame or
        an array. Or a file of GraphML, GEXF, GML, Pajek, UCINET or R, or a NetworkX graph.
    nodes
        A table with a row for each node, isolates included, and a column for each attribute.
    covariates
        For each name, a matrix or a list of pairs with values, which ``edgecov('name')`` then
        uses. To give one its own options, pair it with them: ``("km.xlsx", {"sheet": "road"})``.
    directed, two_mode
        The kind of network. A two-mode edge list has a column for each mode.
    layout
        "edges", "nominations" or "matrix".
    header
        Whether the first row of `path`, after any titles, holds headings.
    source, target
        The columns of the two ends, by heading or by position from 0. A nomination list has
        several targets.
    weight
        The column of weights, in which 0 is no tie. False ignores weights, and True says that
        values such as 9 and 10 are weights and not codes.
    response
        For a valued network: the column or edge attribute of its values, which may be negative.
        They keep that name. Where the values have no name, as in a matrix, any name will do.
    relation, time
        Which to read of several relations, or of several waves or times. A list merges some,
        and "all" merges all.
    repeats
        How to combine the weights of a tie that is listed more than once: "sum", "mean", "min",
        "max", "first" or "last".
    unobserved, impossible, forced
        Codes among the weights for dyads that were not observed, that cannot be tied, and that
        must be. RSiena's are 9, 10 and 11.
    node_id
        The node table's column of labels. False takes its rows as the nodes in their order.
    separator
        The character between cells; " " stands for any white space.
    decimal
        "." or ",", for numbers such as 1.234 that can be read both ways.
    encoding
        That of text files, if it is not UTF-8, UTF-16 or cp1252.
    sheet, nodes_sheet
        The sheets to read from workbooks, or the objects to read from R's files.
    na
        The words that mark a missing value, by default NA and the like.
    drop_loops
        Whether to leave out self-loops, instead of refusing them.
    quiet
        Whether to say nothing.

    Returns
    -------
    networkx.Graph or networkx.DiGraph
        Labels from a file are text. Two-mode nodes have `bipartite`, and unobserved dyads are
        edges with ``missing=True``. Covariates are graph attributes, and so is `fixed_dyads`,
        the list of impossible and forced dyads.
    """
    given = locals()
    ties = read_ties(path, **{name: given[name] for name in READING_OPTIONS})
    graph = ties.graph()
    if not quiet:
        print(ties.description, file=sys.stderr)
    return graph


@collector_paused()
def read_ties(data: Any, /, **settings: Any) -> CheckedTies:
    """All of `read_network` but building the graph and describing it."""
    options = Options(**settings)
    ties = listed_ties(data, table := node_table(data, options), options)
    if table is not None:
        add_nodes(ties, table, options)
        if sources.is_path(data):
            sources.with_text_labels(ties)
    select(ties, options)
    return settled(ties, data, options)


def node_table(data: Any, options: Options) -> Sheet | None:
    """The cells of the table of nodes, if there is one."""
    nodes = options.nodes
    if nodes is None and (options.nodes_sheet is not None or sources.holds_nodes(data)):
        nodes = data
    return None if nodes is None else sources.node_sheet(nodes, options)


def listed_ties(data: Any, table: Sheet | None, options: Options) -> Ties:
    """The ties as the data list them. The table of nodes only helps to find the labels."""
    found = sources.interpret(
        data, options, set() if table is None else listed_nodes(table, options)
    )
    ties = found.ties() if isinstance(found, Matrix) else found
    if sources.is_path(data):
        sources.with_text_labels(ties)
    return ties


def settled(ties: Ties, data: Any, options: Options, relabel: Relabel = None) -> CheckedTies:
    """The chosen ties of the data, checked and with their covariates."""
    checked = check(ties, options)
    for name, source in (options.covariates or {}).items():
        if name in ties.graph_attributes or not isinstance(name, str):
            raise InputError(
                f"{name!r} cannot name a covariate of {ties.origin}: it is taken, or is not text."
            )
        # A table of all dyads may hold its own covariates.
        is_one_table = _is_same(source, data) and not (options.sheet or options.nodes_sheet)
        own = options if is_one_table else Options(by=options.by)
        ties.graph_attributes[name] = read_covariate(
            source, name, ties, checked.kind == "directed", own, relabel
        )
    return checked


def _is_same(one: Any, other: Any) -> bool:
    if sources.is_path(one) and sources.is_path(other):
        return as_path(one) == as_path(other)
    return one is other


def read_covariate(
    source: Any,
    name: str,
    network: Ties,
    directed: bool,
    shared: Options | None = None,
    relabel: Relabel = None,
) -> Any:
    """A covariate under the network's labels. `shared` are options that apply to both."""
    source, settings = source if isinstance(source, tuple) and len(source) == 2 else (source, {})
    if not isinstance(settings, Mapping) or not settings.keys() <= {*READING_OPTIONS}:
        raise InputError(f"The options of the covariate {name!r} must be those of read_network.")
    options = attrs.evolve(shared or Options(), weight=None, response=None, covariate=name)
    options = attrs.evolve(options, **settings)
    try:
        found = sources.interpret(source, options, set(keys(network.labels)))
        if relabel is not None:
            relabel(found)
        if isinstance(found, Ties):
            select(found, options)
            found.directed = found.directed if options.directed is None else options.directed
        network.remarks += [each for each in found.remarks if " is in " in each]
        return aligned(found, name, network, directed)
    except InputError as error:
        advice = (
            " Pair such options with the covariate, as in "
            "covariates={'km': (data, {'header': True})}."
        )
        needs_option = "pass " in str(error).lower() or ", as in " in str(error)
        error.args = (f"The covariate {name!r} cannot be read. {error}{advice * needs_option}",)
        raise
