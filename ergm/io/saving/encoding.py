"""Python values as JSON and back, exactly. What JSON lacks becomes ``{tag: contents}``."""

import datetime
import math
import numbers
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import attrs
import numpy as np
lazy import networkx as nx
lazy import pandas as pd
lazy from scipy import sparse

from ergm.errors import InputError
from ergm.io.saving.catalogue import catalogue
from ergm.network.columns import GivenValues
from ergm.network.constraints import Constraint
from ergm.network.network import ABSENT
from ergm.runtime.imports import is_a
from ergm.statistics.base import Statistic

#: Types whose values are rebuilt from a list of their items.
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
#: Types whose values are rebuilt from their `str`.
_TEXTUAL: dict[str, tuple[type, Callable[[str], Any]]] = {
    "float": (float, float),
    "complex": (complex, complex),
    "decimal": (Decimal, Decimal),
    "date": (datetime.date, datetime.date.fromisoformat),
    "datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "numpy_str": (np.str_, np.str_),
}
_ARRAY_KINDS = "biufcmMSU"


class Unrepresentable(Exception):
    """The format has no way to hold a value."""


@attrs.define
class Encoder:
    """Turns values into JSON, and collects the arrays that the JSON refers to."""

    arrays: list[np.ndarray] = attrs.field(factory=list)
    classes: dict[str, Any] = attrs.field(factory=catalogue)
    #: The nodes on which a user's function of attributes is stored as its values.
    network: Any = None
    #: The earliest version of the format that holds all of it.
    version: int = 2

    def part(self, value: Any, what: str) -> Any:
        """Encode a value, or refuse it as `what`."""
        try:
            return self.encode(value)
        except (Unrepresentable, RecursionError) as error:
            found = error if isinstance(error, Unrepresentable) else "a value that holds itself"
            raise InputError(
                f"Nothing was saved: {what} cannot be stored, because of {found}. Remove it, or "
                "use text, numbers, tuples, lists, dicts or arrays."
            ) from None

    def encode(self, value: Any) -> Any:
        """The JSON for a value. Subclasses of the known types are not known."""
        kind = type(value)
        if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return self._each(value)
        tag, contents = self._standard(value) or self._numerical(value) or self._own(value)
        return {tag: contents}

    def _each(self, items: Any) -> list[Any]:
        items = list(items)
        kinds = set(map(type, items))
        if kinds <= {str, int, bool} or (kinds == {float} and math.isfinite(sum(items))):
            return items
        return [self.encode(item) for item in items]

    def _standard(self, value: Any) -> tuple[str, Any] | None:
        kind = type(value)
        if kind in _COLLECTIONS.values():
            return kind.__name__, self._each(value)
        if kind is dict:
            return "dict", [self._each(pair) for pair in value.items()]
        if kind is range:
            return "range", [value.start, value.stop, value.step]
        if kind is bytes:
            return "bytes", value.hex()
        if kind is Fraction:
            return "fraction", [value.numerator, value.denominator]
        return next(((tag, str(value)) for tag in _TEXTUAL if kind is _TEXTUAL[tag][0]), None)

    def _numerical(self, value: Any) -> tuple[str, Any] | None:
        if isinstance(value, np.generic) and value.dtype.kind in _ARRAY_KINDS:
            return "scalar", [value.dtype.str, value.tobytes().hex()]
        if np.ma.isMaskedArray(value):
            return "masked", self._each([np.asarray(value.data), np.ma.getmaskarray(value)])
        if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
            self.arrays.append(np.asarray(value))
            return "array", len(self.arrays) - 1
        if isinstance(value, np.ndarray) and value.dtype == object:
            return "objects", [list(value.shape), self._each(value.flat)]
        if is_a(value, "scipy.sparse", "sparray", "spmatrix") and value.ndim == 2:
            entries = value.tocoo()
            shape = list(map(int, value.shape))
            return "sparse", self._each([shape, entries.row, entries.col, entries.data])
        if is_a(value, "networkx", "Graph") and not value.is_multigraph():
            nodes, edges = list(value.nodes(data=True)), list(value.edges(data=True))
            return "graph", self._each([value.is_directed(), value.graph, nodes, edges])
        if is_a(value, "pandas", "Series"):
            return "series", self._each([list(value.index), value.to_numpy(), value.name])
        if is_a(value, "pandas", "DataFrame"):
            columns = [
                column.array if column.dtype.name == "category" else column.to_numpy()
                for _, column in value.items()
            ]
            return "table", self._each([list(value.index), list(value.columns), columns])
        if is_a(value, "pandas", "Categorical"):
            return "categorical", self._each([value.codes, list(value.categories)])
        if is_a(value, "pandas", "Timestamp"):
            return "timestamp", value.isoformat()
        return None

    def _own(self, value: Any) -> tuple[str, Any]:
        for tag, constant in ("absent", ABSENT), ("na", pd.NA), ("nat", pd.NaT):
            if value is constant:
                return tag, None
        if isinstance(value, GivenValues) and callable(value.source):
            value = GivenValues(value.table(self.network))
        if name := next((k for k, kind in self.classes.items() if kind is type(value)), None):
            fields = [field for field in attrs.fields(type(value)) if field.init]
            settings = {field.alias: self.encode(getattr(value, field.name)) for field in fields}
            return "object", [name, settings]
        if isinstance(value, Statistic | Constraint):
            option = "statistics" if isinstance(value, Statistic) else "constraints"
            return "supplied", [option, type(value).__name__, _numeric_settings(value)]
        raise Unrepresentable(f"a value of type {type(value).__name__}")


@attrs.define
class Decoder:
    """Turns JSON back into values. `supplied` holds the user's statistics and constraints."""

    arrays: Sequence[np.ndarray]
    supplied: list[Any]
    classes: dict[str, Any] = attrs.field(factory=catalogue)

    def decode(self, data: Any) -> Any:
        """The value that the JSON stands for."""
        if isinstance(data, list):
            is_flat = {list, dict}.isdisjoint(map(type, data))
            return list(data) if is_flat else [self.decode(item) for item in data]
        if not isinstance(data, dict):
            return data
        [(tag, contents)] = data.items()
        match tag:
            case "array":
                return self.arrays[contents]
            case "object":
                name, settings = contents
                arguments = {key: self.decode(value) for key, value in settings.items()}
                if name not in self.classes:
                    raise InputError(f"This release of ergm has no {name}. Upgrade to load it.")
                return self.classes[name](**arguments)
            case "supplied":
                return self._find(*contents)
        return _assemble(tag, self.decode(contents))

    def _find(self, option: str, name: str, settings: dict[str, str]) -> Any:
        """The next supplied object that matches. It goes to the back, behind any lookalikes."""
        for place, item in enumerate(self.supplied):
            if type(item).__name__ == name and _numeric_settings(item) == settings:
                self.supplied.append(self.supplied.pop(place))
                return item
        shown = ", ".join(f"{key}={value}" for key, value in settings.items())
        raise InputError(
            f"The model uses your own {name}({shown}), and files hold no code. Supply it, with "
            f"the same settings: ergm.load(path, {option}=[{name}({shown})])."
        )


def _numeric_settings(item: Any) -> dict[str, str]:
    settings = {key: getattr(item, key, None) for key in dir(item) if key[0] != "_"}
    return {
        key: repr(float(value)).removesuffix(".0")
        for key, value in settings.items()
        if isinstance(value, numbers.Real) and not hasattr(Statistic, key)
    }


def _assemble(tag: str, parts: Any) -> Any:
    if tag in _COLLECTIONS and isinstance(parts, list):
        return _COLLECTIONS[tag](parts)
    if tag in _TEXTUAL:
        return _TEXTUAL[tag][1](parts)
    match tag, parts:
        case "absent", None:
            return ABSENT
        case "dict", list():
            return dict(parts)
        case "range", [start, stop, step]:
            return range(start, stop, step)
        case "bytes", str():
            return bytes.fromhex(parts)
        case "fraction", [int(numerator), int(denominator)]:
            return Fraction(numerator, denominator)
        case "scalar", [str(dtype), str(digits)]:
            return np.frombuffer(bytes.fromhex(digits), dtype)[0]
        case "masked", [data, mask]:
            return np.ma.array(data, mask=mask)
        case "objects", [shape, list(items)]:
            return np.fromiter(items, object, len(items)).reshape(shape)
        case "sparse", [shape, rows, columns, entries]:
            return sparse.coo_array((entries, (rows, columns)), shape=tuple(shape))
        case "graph", [directed, attributes, nodes, edges]:
            graph = nx.DiGraph() if directed else nx.Graph()
            graph.graph.update(attributes)
            graph.add_nodes_from(nodes)
            graph.add_edges_from(edges)
            return graph
    return _assemble_pandas(tag, parts)


def _assemble_pandas(tag: str, parts: Any) -> Any:
    match tag, parts:
        case (("na" | "nat"), None):
            return pd.NA if tag == "na" else pd.NaT
        case "categorical", [codes, levels]:
            return pd.Categorical.from_codes(codes, levels)
        case "timestamp", str():
            return pd.Timestamp(parts)
        case "series", [index, values, name]:
            return pd.Series(values, pd.Index(index, tupleize_cols=False), name=name)
        case "table", [index, names, columns]:
            table = pd.DataFrame(dict(enumerate(columns)), pd.Index(index, tupleize_cols=False))
            return table.set_axis(pd.Index(names, tupleize_cols=False), axis="columns")
    raise ValueError(f"{tag!r} is no kind of value")
