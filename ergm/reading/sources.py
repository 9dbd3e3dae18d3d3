"""Which reader a file, a table, an array or a graph goes to."""

import os
from collections.abc import Hashable, Set
from pathlib import Path
from typing import Any

import attrs
import numpy as np
lazy import pandas as pd

from ergm.errors import InputError
from ergm.reading.cells import workbooks
from ergm.reading.cells.files import read_bytes, read_text, suffix_of
from ergm.reading.cells.frames import is_default, sheet_of_frame
from ergm.reading.cells.sheets import Sheet
from ergm.reading.cells.text import sheet_of_text
from ergm.reading.formats import gexf, graphml, graphs, pajek, r_files, records, ucinet
from ergm.reading.layouts.choice import read_sheet
from ergm.reading.layouts.matrices import Matrix, same_nodes
from ergm.reading.options import Options
from ergm.reading.ties import Ties
from ergm.runtime.files import as_path
from ergm.runtime.imports import is_a
from ergm.spelling import keys

_XML = {".graphml": "GraphML", ".xml": "GraphML", ".gexf": "GEXF"}
_UNREADABLE = {
    ".zip": "Unpack it first.",
    ".numbers": "Export it as .xlsx or .csv.",
    ".##h": "Export it from UCINET as a DL file.",
    ".##d": "Export it from UCINET as a DL file.",
    **dict.fromkeys((".pkl", ".pickle", ".gpickle"), "A pickle can run code. Save it as GraphML."),
    **dict.fromkeys((".dta", ".sav", ".parquet"), "Read it with pandas, and pass the DataFrame."),
}


def is_path(source: Any) -> bool:
    """Whether the source names a file."""
    return isinstance(source, str | os.PathLike)


def is_array(source: Any) -> bool:
    """Whether the source is an array of NumPy's or SciPy's."""
    return isinstance(source, np.ndarray) or is_a(source, "scipy.sparse", "sparray", "spmatrix")


def interpret(source: Any, options: Options, listed: Set[Hashable]) -> Ties | Matrix:
    """What a source holds. `listed` has the `key` of each node that is known from elsewhere."""
    if is_path(source):
        return _interpret_file(as_path(source), options, listed)
    if is_a(source, "networkx", "Graph"):
        return graphs.read_graph("The graph", source, options)
    if is_a(source, "pandas", "DataFrame"):
        return _interpret_frame("The table", source, options, listed)
    if is_array(source):
        return _interpret_array("The array", source, options, listed)
    raise InputError(
        f"A network cannot be read from {type(source).__name__}. Pass the path of a file, a "
        "DataFrame, a NumPy or SciPy array, or a NetworkX graph."
    )


def holds_nodes(source: Any) -> bool:
    """Whether it is a workbook that has a sheet for the nodes."""
    is_book = is_path(source) and suffix_of(as_path(source)) in workbooks.SUFFIXES
    return is_book and workbooks.has_sheet_of_nodes(as_path(source))


def node_sheet(source: Any, options: Options) -> Sheet:
    """The cells of a node table."""
    if is_a(source, "pandas", "DataFrame"):
        return sheet_of_frame(source, "the node table")
    if not is_path(source):
        raise InputError(f"nodes must be a file or a DataFrame, not {type(source).__name__}.")
    path = as_path(source)
    if (suffix := _suffix(path, options.nodes_sheet)) in workbooks.SUFFIXES:
        return workbooks.read_workbook(path, options.nodes_sheet, "nodes")
    if suffix in r_files.SUFFIXES:
        frame = r_files.read_r_object(path, options.nodes_sheet, "nodes", options)
        if isinstance(frame, Ties):
            raise InputError(f"{path} holds a network, and no table of nodes. Leave out nodes=.")
        return sheet_of_frame(frame, str(path))
    text, remarks = read_text(path, options.encoding)
    if suffix in pajek.ATTRIBUTE_SUFFIXES:
        return pajek.read_pajek_attribute(str(path), text, path.name.partition(".")[0])
    return attrs.evolve(sheet_of_text(str(path), text, options.separator, True), remarks=remarks)


def _suffix(path: Path, sheet: str | None) -> str:
    if (suffix := suffix_of(path)) in _UNREADABLE:
        raise InputError(f"{path}: {suffix} files cannot be read. {_UNREADABLE[suffix]}")
    if sheet is not None and suffix not in (*workbooks.SUFFIXES, *r_files.SUFFIXES):
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}. Leave it out.")
    return suffix


def _interpret_file(path: Path, options: Options, listed: Set[Hashable]) -> Ties | Matrix:
    origin, role = str(path), options.covariate or "edges"
    if (suffix := _suffix(path, options.sheet)) in workbooks.SUFFIXES:
        return read_sheet(workbooks.read_workbook(path, options.sheet, role), options, listed)
    if suffix in r_files.SUFFIXES:
        found = r_files.read_r_object(path, options.sheet, role, options)
        return (
            found if isinstance(found, Ties) else _interpret_frame(origin, found, options, listed)
        )
    if suffix in _XML:
        with records.parsing(path, _XML[suffix]):
            root = graphml.without_namespaces(read_bytes(path))
            read = gexf.read_gexf if root.tag == "gexf" else graphml.read_graphml
            return read(origin, root, options)
    text, remarks = read_text(path, options.encoding)
    if suffix == ".gml":
        found = graphs.read_gml(origin, text, options)
    elif suffix in pajek.SUFFIXES or pajek.OPENING.match(text):
        found = pajek.read_pajek(origin, text, options)
    elif suffix == ".dl" or ucinet.OPENING.match(text):
        found = ucinet.read_dl(origin, text, options)
    else:
        sheet = sheet_of_text(origin, text, options.separator)
        del text
        found = read_sheet(sheet, options, listed)
    found.remarks[:0] = remarks
    return found


def _may_be_matrix(options: Options) -> bool:
    return options.layout in (None, "matrix") and options.source is None


def _interpret_frame(
    origin: str, frame: Any, options: Options, listed: Set[Hashable]
) -> Ties | Matrix:
    """A frame means what its file would. One that is plainly a matrix need not become cells."""
    is_numeric = all(dtype.kind in "biuf" for dtype in set(frame.dtypes))
    if is_numeric and frame.size and _may_be_matrix(options):
        rows, columns = list(frame.index), list(frame.columns)
        if is_default(frame.index) and is_default(frame.columns):
            if len(rows) == len(columns) or len(columns) > 3 or options.layout:
                return _interpret_array(
                    origin, frame.to_numpy(float, na_value=np.nan), options, listed
                )
        elif len(rows) == len(columns) and same_nodes(rows, columns):
            matrix = Matrix(
                origin,
                frame.to_numpy(float, na_value=np.nan),
                rows,
                columns,
                np.fromiter(rows, object),
            )
            matrix.settle_nodes(options)
            return matrix
    return read_sheet(sheet_of_frame(frame, origin), options, listed)


def _interpret_array(
    origin: str, array: Any, options: Options, listed: Set[Hashable]
) -> Ties | Matrix:
    is_numeric = array.dtype.kind in "biuf"
    if array.ndim != 2 or not (is_numeric or array.dtype.kind in "OUT"):
        raise InputError(
            "An array must be two-dimensional, and hold numbers or text; this one has shape "
            f"{array.shape} and type {array.dtype}."
        )
    if np.ma.isMaskedArray(array):
        array = np.ma.filled(array.astype(float if is_numeric else object), np.nan)
    if not isinstance(array, np.ndarray):
        array = array.tocoo().astype(float, copy=True)
        array.sum_duplicates()
        array.eliminate_zeros()
    elif not (is_numeric and _may_be_matrix(options)):
        return read_sheet(sheet_of_frame(pd.DataFrame(array), origin), options, listed)
    matrix = Matrix(origin, np.asarray(array) if isinstance(array, np.ndarray) else array)
    matrix.settle_nodes(options)
    return matrix


def with_text_labels(ties: Ties) -> None:
    """Labels from a file are text, even where the file has types."""
    if set(map(type, ties.labels)) != {str}:
        first = isinstance(ties.labels, range)
        ties.labels = (
            [str(k + 1) for k in ties.labels] if first else list(map(str, keys(ties.labels)))
        )
