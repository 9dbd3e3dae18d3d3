"""The tables of a survey, as columns of values."""

from collections.abc import Hashable, Mapping
from typing import Any

from ergm.errors import InputError, listing
from ergm.reading import sources
from ergm.reading.cells import values
from ergm.reading.cells.frames import is_default
from ergm.reading.options import Options
from ergm.runtime.imports import is_a

type Columns = dict[Hashable, list[Any]]

_OPTIONS = "separator", "decimal", "encoding", "na"


def read_table(source: Any, what: str, settings: Mapping[str, Any], absent: Any) -> Columns:
    """The columns of a DataFrame or a file, with `absent` for each missing value."""
    if wrong := settings.keys() - {*_OPTIONS}:
        raise InputError(
            f"A survey takes the options {listing(_OPTIONS)}, but not {listing(wrong)}."
        )
    source, sheet = source if isinstance(source, tuple) and len(source) == 2 else (source, {})
    if is_a(source, "pandas", "DataFrame"):
        source = source if is_default(source.index) else source.reset_index()
        columns = {
            name: each.astype(object).where(each.notna(), absent) for name, each in source.items()
        }
        return {name: each.tolist() for name, each in columns.items()}
    if not sources.is_path(source):
        raise InputError(f"The {what} must be a DataFrame or a file, not {type(source).__name__}.")
    options = Options(**settings, nodes_sheet=dict(sheet).get("sheet"))
    cells = sources.node_sheet(source, options)
    names, body = cells.starting(cells.title_count()).split_header()
    return {
        name: [absent if value is None else value for value in values.attribute(body, k, options)]
        for k, name in enumerate(names)
        if name
    }
