"""The values that an attribute argument gives the nodes: by name, by expression or from Python."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import attrs
import numpy as np
lazy import pandas as pd

from ergm.errors import InputError, listing, suggestion, whole_number
from ergm.formulas.interpreter import Expression, Interpreter, allowing
from ergm.formulas.syntax import MAX_NUMBERS, Source, written
from ergm.formulas.values import Factor, Vector, is_vector, single, vector, vector_of
from ergm.network.network import ABSENT, Network
from ergm.runtime.imports import is_a
from ergm.spelling import alphabetical, folded, label, places_among

#: The name of a node attribute or several; an expression such as "~log(wealth)"; a Series or a
#: DataFrame by label; or a function of the DataFrame of all node attributes.
type Attribute = Any

_NUMBERS_PER_NODE = 200


@attrs.frozen(eq=False)
class Column:
    """A value for each node, which may be missing. Its levels may have a stated `order`."""

    name: str
    values: Sequence[Any]
    order: Sequence[Any] | None = None
    #: Levels that count even if no node has them.
    further: Sequence[Any] = ()


@attrs.frozen(eq=False)
class GivenValues:
    """A DataFrame of attributes by label, or a function of the nodes' table that gives them."""

    source: Any

    def table(self, network: Network) -> pd.DataFrame:
        """The values, with a row for each node of the network, in order."""
        found, labels = self.source, pd.Index(network.labels, tupleize_cols=False)
        if callable(found):
            name = getattr(found, "__name__", "function").replace("<lambda>", "function")
            known = {key: _with_none(column) for key, column in network.attributes.items()}
            found = found(pd.DataFrame(known, labels))
            if not is_a(found, "pandas", "Series", "DataFrame") and not isinstance(found, Mapping):
                if np.shape(found) != (network.n,):
                    raise InputError(f"{name} must return a value for each of {network.n} nodes.")
                found = pd.Series(found, labels)
            found = found if np.ndim(found) == 2 else pd.Series(found, name=name).to_frame()
        places = places_among(network.labels, list(found.index))
        if -1 in places or found.index.has_duplicates:
            lacking = listing(compress(network.labels, np.less(places, 0)))
            raise InputError(
                f"The values of {listing(found.columns)} must have each node once in their index"
                f"{f', which lacks {lacking}' * bool(lacking)}. Label them with the nodes."
            )
        return found.iloc[places].set_axis(labels)


def as_attribute(given: Any) -> Attribute:
    """An attribute argument in a form that can be hashed."""
    if is_a(given, "pandas", "Series"):
        return GivenValues(given.to_frame("attribute" if given.name is None else given.name))
    if is_a(given, "pandas", "DataFrame") or callable(given):
        return GivenValues(given)
    if isinstance(given, np.ndarray | np.generic):
        given = given.tolist()
    if isinstance(given, str) and "~" in given and given.lstrip()[0] == "~":
        return Expression.of(Source(given).root)
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return tuple(map(as_attribute, given))
    return given


@attrs.frozen
class Collapsed:
    """An attribute whose `count` least frequent levels become the one level `into`."""

    attr: Attribute = attrs.field(converter=as_attribute)
    count: int
    into: Any

    def __attrs_post_init__(self) -> None:
        whole_number(self.count, "The count of levels")


def columns(network: Network, attr: Attribute, mode: int | None = None) -> list[Column]:
    """The columns of an attribute argument, of which only the nodes in `mode` need values."""
    if (attr := as_attribute(attr)) in network.attributes:
        return [Column(str(attr), network.attributes[attr], further=network.levels.get(attr, ()))]
    match attr:
        case Expression():
            return _computed(network, attr, mode)
        case Collapsed():
            return [_collapsed(network, attr, mode)]
        case GivenValues():
            return [
                Column(str(name), each.tolist(), getattr(each.dtype, "categories", None))
                for name, each in attr.table(network).items()
            ]
        case tuple() if attr:
            return [column for each in attr for column in columns(network, each, mode)]
    raise InputError(_no_attribute(network, attr))


def _no_attribute(network: Network, name: Hashable) -> str:
    known = listing(network.attributes, 10)
    advice = f"The nodes have {known}." if known else "Pass a graph whose nodes carry it."
    return f"There is no node attribute {name!r}.{suggestion(name, network.attributes)} {advice}"


def value_on(network: Network, expression: Expression, mode: int | None = None) -> Any:
    """R's value of an expression in which the node attributes are variables."""
    with allowing(MAX_NUMBERS + _NUMBERS_PER_NODE * network.n):
        source = Source(expression.text)
        scope, body = _node_scope(network, source, expression.names, mode), source.root
        if body.data == "function":  # R calls it with the network.
            *parameters, body = body.children
            given = dict.fromkeys(map(written, parameters[:1]), network)
            scope = attrs.evolve(scope, variables={**scope.variables, **given})
        return scope.value(body)


def _node_scope(
    network: Network, source: Source, names: Iterable[str], mode: int | None = None
) -> Interpreter:
    """An interpreter that sees the attributes of these names, on the nodes of `mode` or on all."""
    kept = np.ones(network.n, bool) if mode is None else np.equal(network.modes, mode)  # type: ignore[arg-type]
    is_cleaned = any(word in source.text for word in ("tolower", "toupper", "trimws"))

    def read(name: str) -> Vector:
        if name not in network.attributes:
            raise InputError(_no_attribute(network, name))
        values = _with_none(list(compress(network.attributes[name], kept.tolist())))
        require_one_kind(name, _distinct(name, values) - {None}, network.was_saved or is_cleaned)
        return vector_of(values)

    def size(x: Any) -> Vector:
        sizes = np.repeat(network.blocks, network.blocks) if network.blocks[1:] else None
        return single(network.n) if sizes is None else np.ma.array(sizes[kept] * 1.0)

    variables = {name: read(name) for name in names if name in network.attributes}
    functions: dict[str, Callable[..., Any]] = {"network.size": size, "%v%": lambda _, x: read(x)}
    return Interpreter(
        source,
        variables | {".": network, ".nw": network},
        finite=False,
        functions=functions,
        unknown=lambda name: _no_attribute(network, name),
    )


def _computed(network: Network, expression: Expression, mode: int | None) -> list[Column]:
    nodes, text = np.arange(network.n), expression.text
    # As in R, a mean is over both modes; but an attribute may belong to one.
    others = nodes[np.not_equal(network.modes, mode)].tolist() if mode is not None else []  # type: ignore[arg-type]
    read = (network.attributes[name] for name in expression.names if name in network.attributes)
    if others and any(all(is_missing(column[k]) for k in others) for column in read):
        nodes = np.delete(nodes, others)
    found = value_on(network, expression, mode if len(nodes) < network.n else None)
    order = found.levels if isinstance(found, Factor) and found.named else None
    if not is_vector(found) or vector(found).shape[:1] not in ((), (1,), (len(nodes),)):
        raise InputError(f"~{text} must give a value for each node, as ~log(wealth) does.")
    # R names the levels of a factor by their numbers.
    values = found.codes if isinstance(found, Factor) and order is None else vector(found)
    values = values.reshape(-1, 1) if values.ndim < 2 else values
    names = getattr(found, "names", [""])
    if not all(names) or len(names) != values.shape[1]:
        names = [f"{text}.{k + 1}" for k in range(values.shape[1])]
        names = names if len(names) > 1 else [text.strip("`") if text.count("`") == 2 else text]
    table = np.full((network.n, values.shape[1]), None)
    table[nodes] = np.where(np.ma.getmaskarray(values), np.array(None), values.data)
    return [Column(name, column.tolist(), order) for name, column in zip(names, table.T)]


def _collapsed(network: Network, rule: Collapsed, mode: int | None) -> Column:
    column, *others = columns(network, rule.attr, mode)
    if others:
        raise InputError("COLLAPSE_SMALLEST takes one attribute. Join several with paste.")
    sizes = Counter(known_values(network, column, mode)[1])
    rare = set(sorted(sorted_levels(sizes), key=sizes.__getitem__)[: int(rule.count)])
    values = [rule.into if value in rare else value for value in _with_none(column.values)]
    return Column(column.name, vector_of(values).tolist())


def known_values(network: Network, column: Column, mode: int | None) -> tuple[Any, Sequence[Any]]:
    """The numbers of the nodes in `mode`, and their values, of which none is missing."""
    nodes, values = np.arange(network.n), column.values
    if mode is not None:
        inside = np.asarray(network.modes) == mode
        nodes, values = nodes[inside], list(compress(values, inside.tolist()))
    if any(map(is_missing, _distinct(column.name, values))):
        lacking = (network.labels[k] for k, x in zip(nodes.tolist(), values) if is_missing(x))
        raise InputError(
            f"The attribute {column.name!r} is missing on nodes {listing(lacking)}. Fill in their "
            "values, give them a category of their own, or remove these nodes."
        )
    return nodes, values


def _distinct(name: str, values: Iterable[Any]) -> set[Any]:
    try:
        return set(values)
    except TypeError:
        raise InputError(
            f"The attribute {name!r} holds lists or the like. Give each node a number or a string."
        ) from None


def is_missing(value: Any) -> bool:
    """Whether a value stands for none."""
    try:
        return value is None or value is ABSENT or bool(value != value)
    except TypeError:  # pandas.NA is neither equal nor unequal to itself.
        return True
    except ValueError:  # An array.
        return False


def _with_none(values: Sequence[Any]) -> list[Any]:
    return [None if is_missing(value) else value for value in values]


def sorted_levels(distinct: Iterable[Any]) -> list[Any]:
    """Values in R's order."""
    levels = list(distinct)
    try:
        return sorted(levels, key=alphabetical if isinstance(levels[0], str) else lambda x: x)
    except TypeError, IndexError, AttributeError:
        return sorted(levels, key=label)


def require_one_kind(name: str, distinct: set[Any], allow_twins: bool) -> None:
    """Refuse levels that mix text with other values, or that are one word spelled in two ways."""
    strings = {value for value in distinct if isinstance(value, str)}
    if strings and (others := distinct - strings):
        other = min(others, key=lambda value: (str(value) not in strings, str(value)))
        string = str(other) if str(other) in strings else min(strings)
        raise InputError(
            f"The attribute {name!r} mixes text with other values, such as {other!r} and "
            f"{string!r}. Convert them all to one type."
        )
    spellings: dict[str, str] = {}
    for level in [] if allow_twins else sorted(strings):
        if (other := spellings.setdefault(folded(level), level)) != level:
            in_case = other.casefold() == level.casefold()
            raise InputError(
                f"The attribute {name!r} has the levels {other!r} and {level!r}, which differ only "
                f"by {'letter case' if in_case else 'spaces or invisible characters'}. Give them "
                "one spelling; or if they are two levels, names that differ by more."
            )
