"""What a statistic is: settings that, bound to a network, give a compiled change function."""

import copy
import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, ClassVar

import attrs
import numpy as np
from numba import types
from numba.core.errors import NumbaError
lazy import networkx as nx

from ergm.errors import InputError
from ergm.network.graph import Graph, Listener
from ergm.network.network import Kind, Network
from ergm.numerics import joint_codes
from ergm.runtime.compiling import Floats, Longs, Pluggable
from ergm.runtime.compiling.machine import caller
lazy from ergm.runtime.checkpoint import digest_of

ANY_KIND: tuple[Kind, ...] = ("undirected", "directed", "two-mode")


#: ``call_change(address, (change, graph, i, j, out))`` calls a change function in compiled code.
call_change = caller(types.none)


class Change(Pluggable):
    """The compiled form of a family of statistics: its data, and its change function."""

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        """Add to ``out[k]`` what the edge (i, j) would add to statistic k.

        `graph` never holds that edge, and `out` starts at zero. Undirected dyads have
        i < j; two-mode dyads have `i` in the first mode. A valued edge would have `graph.tie`.
        """
        raise NotImplementedError

    def known_values(self) -> np.ndarray | None:
        """The statistics, if it keeps them more exactly than a sum of changes would."""
        return None

    @classmethod
    def signatures(cls) -> dict[str, Any]:
        arguments = cls._numba_type_, Graph._numba_type_, types.int64, types.int64
        return {"change": types.void(*arguments, types.CPointer(types.float64))}


def called(field: str, change: Change) -> dict[str, Any]:
    """The two fields by which a struct calls a change function."""
    return {field: change, f"{field}_function": type(change).addresses()["change"]}


class StatefulChange(Change, Listener):
    """A change function that keeps data about its graph."""

    @classmethod
    def signatures(cls) -> dict[str, Any]:
        return super().signatures() | super(Change, cls).signatures()


@attrs.frozen(eq=False, slots=False)
class Term:
    """A statistic bound to one network, with all that samplers and estimators may ask of it.

    Attributes
    ----------
    names
        The name of each value.
    change
        How an edge changes the values.
    empty
        The values on the graph without edges.
    dyad_independent
        Whether the change depends only on the dyad, never on other edges.
    pairwise
        Whether it depends only on the ties between the same two nodes, in any layer or direction.
    of_totals
        Whether it is a function of totals over the graph, and so is no sum over its components.
    features
        For a dyad-independent or pairwise term: a number, or a row of numbers, for each
        node, such that nodes with equal features are interchangeable. None means that
        every node may differ.
    triadic, reciprocal
        Whether the term rewards closed two-paths or returned ties, so that proposing
        them is worthwhile.
    monotone
        Whether more edges never lower the change.
    patterns
        For a count of subgraphs: a function that gives them, as NetworkX graphs.
    state
        For a term that keeps data in each chain: a function from the chain's graph
        to the change function that stands in for `change` there.
    breaks
        The values of a tie, besides 0, at which the change may jump; None if they are unknown.
    by_past
        For a dyad-independent term that looks at the wave before: terms with the same changes on
        the dyads that had no tie then, and on those that had one. They may have `features`.
    """

    names: Sequence[str] = attrs.field(converter=tuple[str, ...])
    change: Change
    empty: Any = 0.0
    dyad_independent: bool = False
    features: np.ndarray | None = None
    triadic: bool = False
    reciprocal: bool = False
    monotone: bool = False
    patterns: Callable[[], Sequence[Any]] | None = None
    state: Callable[[Graph], Change] | None = None
    breaks: tuple[float, ...] | None = ()
    by_past: tuple[Term, Term] | None = None
    pairwise: bool = False
    of_totals: bool = False

    @property
    def is_pairwise(self) -> bool:
        """Whether pairs of nodes are independent of each other."""
        return self.pairwise or self.dyad_independent

    @cached_property
    def classes(self) -> np.ndarray | None:
        """A code for each node, equal where the `features` are."""
        if self.features is None:
            return None
        return joint_codes(
            np.reshape(self.features, (len(self.features), -1)).T, len(self.features)
        )

    @cached_property
    def identity(self) -> Hashable:
        """What tells it from other terms: its names, code and data."""
        return tuple(self.names), id(type(self.change)), digest_of(self.change)

    def on(self, graph: Graph) -> Change:
        """The change function for `graph`. One with state follows that graph from now on."""
        if (state := self.state) is None:
            return self.change

        def start() -> Change:
            if isinstance(change := state(graph), Listener):
                graph.notify(change)
            return change

        return graph.kept(self, start)


def joint_breaks(*parts: Any) -> tuple[float, ...] | None:
    """The `breaks` of a term that is made of these."""
    known = [part.breaks for part in parts if part.breaks is not None]
    return tuple(sorted(set().union(*known))) if len(known) == len(parts) else None


def counting(shape: str, sizes: Sequence[int], network: Network) -> Callable[[], list[Any]]:
    """`Term.patterns` for a count of NetworkX's paths, stars or cycles of these sizes."""

    def patterns() -> list[Any]:
        generate = getattr(nx, f"{shape}_graph")
        return [generate(size, nx.DiGraph if network.directed else nx.Graph) for size in sizes]

    return patterns


class Statistic:
    """A function of a graph, with one or more values.

    To define one, subclass this and write `change`. Override `names` for several values
    and `data` to give `change` arrays to read.

    Examples
    --------
    >>> import ergm, networkx as nx
    >>> class TwoPaths(ergm.Statistic):
    ...     def change(self, graph, i, j, out):
    ...         out[0] = graph.degree(i) + graph.degree(j)
    >>> float(ergm.summary(nx.star_graph(4), [TwoPaths()])["twopaths"])
    6.0
    """

    #: The kinds of network on which the statistic is defined.
    kinds: ClassVar[tuple[Kind, ...]] = ANY_KIND
    #: Set this only if `change` never looks at `graph`. It allows exact draws and fits.
    dyad_independent: ClassVar[bool] = False
    #: Set this only if more edges never lower `change`. It allows perfect sampling.
    monotone: ClassVar[bool] = False
    #: Whether `bind` takes a valued network. If not, each tie counts by its value, where it can.
    takes_values: ClassVar[bool] = False
    #: Whether it has a value for each node, named by the node's position.
    names_nodes: ClassVar[bool] = False
    #: Whether it needs the layers of a network together, and is not computed in each.
    reads_layers: ClassVar[bool] = False
    #: Whether it is known to add up over the networks of a union, so that this needs no trial.
    sums_networks: ClassVar[bool] = False

    def __init_subclass__(cls, **facts: Any) -> None:
        """Class attributes can be given as keywords: ``class Mutual(Statistic, monotone=True)``."""
        super().__init_subclass__()
        for name, value in facts.items():
            setattr(cls, name, value)

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        """Write to ``out[k]`` what the absent edge (i, j) would add to value k.

        Numba compiles this. In it, `self` holds the statistic's numeric attributes and
        whatever `data` returns.
        """
        raise NotImplementedError

    def names(self, network: Network) -> Sequence[str]:
        """The name of each value; by default one, the class name in lower case."""
        return [type(self).__name__.lower()]

    def data(self, network: Network) -> Mapping[str, Any]:
        """Numbers and one-dimensional arrays that `change` reads as attributes of `self`."""
        return {}

    def empty(self, network: Network) -> Any:
        """The values on the graph without edges."""
        return 0.0

    def valued(self) -> Statistic:
        """What it stands for where ties have values."""
        return self

    def bind(self, network: Network) -> Term:
        """Prepare the statistic for one network."""
        if type(self).change is Statistic.change:
            raise InputError(f"{type(self).__name__} needs a method change(graph, i, j, out).")
        return Term(
            self.names(network),
            self._compiled_change(self.data(network)),
            self.empty(network),
            self.dyad_independent,
            triadic=not self.dyad_independent,
            reciprocal=not self.dyad_independent,
        )

    def _change_function(self) -> Callable[..., None]:
        return type(self).change

    def _compiled_change(self, data: Mapping[str, Any]) -> Change:
        name = type(self).__name__
        read = self.change.__code__.co_names
        settings = {k: getattr(self, k, None) for k in dir(self) if k[0] != "_" or k in read}
        values = {key: value for key, value in settings.items() if isinstance(value, numbers.Real)}
        values |= copy.deepcopy(dict(data))
        fields = tuple((key, _field_type(name, key, value)) for key, value in values.items())
        family = _family(name, self._change_function(), fields)
        try:
            family.addresses()
        except NumbaError as error:
            raise InputError(f"Numba cannot compile {name}.change:\n{error}") from error
        return family(**values)


def term_name(statistic: type[Statistic]) -> str:
    """What formulas call a class."""
    name = statistic.__name__
    if called := vars(statistic).get("called"):
        return called
    return name if len(name) == 1 else name.lower().replace("_", ".")


def _field_type(statistic: str, key: str, value: Any) -> Any:
    array = np.asarray(value)
    if array.ndim > 1 or array.dtype.kind not in "biuf":
        raise InputError(
            f"{statistic}.data gives {key!r}, which is neither a number nor a one-dimensional "
            "numeric array. Flatten matrices, and code categories as integers."
        )
    if array.dtype.kind == "f":
        return Floats if array.ndim else float
    return Longs if array.ndim else int


@cache
def _family(name: str, change: Any, fields: tuple[tuple[str, Any], ...]) -> type[Change]:
    body = {"__annotations__": dict(fields), "__module__": change.__module__, "change": change}
    return type(name, (Change,), body)
