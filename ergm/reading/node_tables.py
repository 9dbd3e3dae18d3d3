"""Tables with a node in each row."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, Self

import attrs
import numpy as np

from ergm.errors import InputError, listing, suggestion
from ergm.reading.cells import values
from ergm.reading.cells.sheets import ID_NAMES, TOP_ROWS, Sheet, plain
from ergm.reading.layouts.ends import NOBODY, number_nodes
from ergm.reading.layouts.matrices import are_positions
from ergm.reading.options import Options
from ergm.reading.selection import distinct_values, role_of, rows_of
from ergm.reading.ties import Ties
from ergm.spelling import key, keys, places_among


def listed_nodes(sheet: Sheet, options: Options) -> set[Hashable]:
    """The `key` of all that may be labels in a node table, before the ties have shown which are."""
    if options.node_id is False:
        return set()
    sheet = sheet.starting(_row_of_headings(sheet, set(), options) or sheet.title_count())
    names = [str(name) for name in sheet.cells[0]]
    columns = _likely_columns(names, sheet, options)
    return set(keys(sheet.cells[1:, columns].ravel().tolist())) - {"", None}


@attrs.frozen
class NodeRows:
    """The rows of a node table, with its headings and the `column` of labels, if it has one."""

    names: list[str]
    body: Sheet
    column: int | None
    remarks: Sequence[str]

    @classmethod
    def of(cls, sheet: Sheet, ties: Ties, options: Options) -> Self:
        """Those of the chosen wave. The ties help to find the headings and the labels."""
        names, body = _split_header(sheet, ties, tied := set(keys(ties.labels)), options)
        body = _rows_of_time(body, names, options)
        return cls(names, body, _id_column(names, body, ties, tied, options), sheet.remarks)

    def add_to(self, ties: Ties, options: Options) -> None:
        """Give `ties` these nodes, in their order and with their attributes."""
        names, body, column = self.names, self.body, self.column
        if column is None:
            _number_by_position(ties, body)
        else:
            labels = _labels(body, column, set(keys(ties.labels)))
            places = _places(ties, labels, body)
            if (places < 0).any():
                raise _unlisted(ties, int(places.argmin()), body, labels, names[column])
            ties.renumber(places, labels)
        ties.order = "stated"
        ties.remarks += self.remarks
        for k, name in enumerate(names):
            if k != column and name:
                found = values.attribute(body, k, options)
                ties.node_attributes["bipartite" if plain(name) == "bipartite" else name] = found
                if gaps := found.count(None):
                    ties.remarks.append(f"{name!r} is missing for {gaps:,} of the nodes")
                if odd := _stray_text(found):
                    ties.remarks.append(f"{name!r} is text, because of {odd!r}")


def add_nodes(ties: Ties, sheet: Sheet, options: Options) -> None:
    """Give `ties` the nodes of a table."""
    NodeRows.of(sheet, ties, options).add_to(ties, options)


def _stray_text(column: list[Any]) -> str | None:
    """A value that keeps a column of mostly numbers from being numeric."""
    texts = Counter(value for value in column if isinstance(value, str))
    words = [text for text in texts if not values.is_number(text)]
    return words[0] if 0 < 2 * sum(texts[word] for word in words) < texts.total() else None


def _row_of_headings(sheet: Sheet, tied: set[Hashable], options: Options) -> int | None:
    """The row that has the heading of the labels."""
    wanted = (plain(options.node_id),) if isinstance(options.node_id, str) else ID_NAMES
    for index, row in enumerate(sheet.cells[: 1 if sheet.headed else TOP_ROWS].tolist()):
        if any(plain(name) in wanted for name in row):
            return index
        if key(row[0]) in tied:
            break
    return 0 if sheet.headed else None


def _split_header(
    sheet: Sheet, ties: Ties, tied: set[Hashable], options: Options
) -> tuple[list[str], Sheet]:
    if (header := _row_of_headings(sheet, tied, options)) is not None:
        return sheet.starting(header).split_header()
    sheet = sheet.starting(sheet.title_count())
    first = sheet.cells[0].tolist()
    by_position = ties.order == "numbered" or options.node_id is False
    if by_position and len(sheet) == len(ties.labels) and any(map(values.is_number, first)):
        return [f"column{k}" for k in range(len(first))], sheet
    if (
        by_position
        and len(sheet) == len(ties.labels) + 1
        and len(first) > 1
        and not any(map(values.is_number, first))
    ):
        return sheet.split_header()
    if len(first) == 1 and (
        key(first[0]) in tied or (by_position and len(sheet) == len(ties.labels))
    ):
        return ["id"], sheet
    like_data = any(
        key(name) in tied or values.is_number(name) or (name and name in column[1:].tolist())
        for name, column in zip(first, sheet.cells.T)
    )
    if options.node_id is None and (like_data or (len(first) == 1 and not by_position)):
        raise sheet.error(
            0,
            f"{listing(first)} may be a node and not headings. Add a row of headings such as "
            "'id', or pass node_id=0 if these are the headings.",
        )
    return sheet.split_header()


def _time_columns(body: Sheet, names: list[str]) -> list[np.ndarray]:
    """The columns that may give the wave, if the table has a row for each node and wave."""
    return [
        body.cells[:, k]
        for k, name in enumerate(names)
        if role_of(name) == "time" and len(names) > 1
        if len(set(body.cells[:, int(k == 0)].tolist())) < len(body)
    ]


def _rows_of_time(body: Sheet, names: list[str], options: Options) -> Sheet:
    """Of a table with a row for each node and wave, the rows of the chosen wave."""
    for column in _time_columns(body, names) if options.time else []:
        if (chosen := rows_of(column, options.time)).any():
            return body[chosen]
    return body


def times_listed(sheet: Sheet, ties: Ties, options: Options) -> list[Any]:
    """The waves of a table with a row for each node and wave; none for another table."""
    names, body = _split_header(sheet, ties, set(keys(ties.labels)), options)
    return next((distinct_values(each.tolist()) for each in _time_columns(body, names)), [])


def nodes_of_time(sheet: Sheet, ties: Ties, options: Options) -> set[Hashable] | None:
    """The `key` of each node that has a row for the chosen wave, if the table has waves."""
    names, whole = _split_header(sheet, ties, tied := set(keys(ties.labels)), options)
    if (body := _rows_of_time(whole, names, options)) is whole:
        if columns := _time_columns(whole, names):
            raise InputError(
                f"{sheet.origin} has no row for the wave {options.time[0]!r}; it has "
                f"{listing(distinct_values(columns[0].tolist()), 10)}. Add the nodes of that wave."
            )
        return None
    column = _id_column(names, body, ties, tied, options)
    return None if column is None else set(keys(body.cells[:, column].tolist()))


def _likely_columns(names: list[str], body: Sheet, options: Options) -> list[int]:
    if not isinstance(options.node_id, bool | None):
        return [body.column(names, options.node_id, "node_id")]
    headings = [plain(name) for name in names]
    likely = [headings.index(name) for name in ID_NAMES if name in headings]
    if options.by and len(names) > 1 and headings[0] == plain(options.by):
        return [*likely, 1]
    return likely + ([0] if names[0] else [min(1, len(names) - 1), 0])


def _id_column(
    names: list[str], body: Sheet, ties: Ties, tied: set[Hashable], options: Options
) -> int | None:
    """The column of labels, or None if the rows are the nodes in their order."""
    if options.node_id is False:
        return None
    likely = _likely_columns(names, body, options)
    if options.node_id is not None:
        return likely[0]
    columns = {k: keys(body.cells[:, k].tolist()) for k in likely}
    if ties.order != "numbered" or len(body) != len(ties.labels):
        return max(likely, key=lambda k: len(tied.intersection(columns[k])))
    distinct = [k for k, column in columns.items() if len(set(column)) == len(body)]
    for k in sorted(distinct, key=lambda k: not _are_all_numbers(columns[k])):
        if plain(names[k]) in ("", *ID_NAMES) or are_positions(columns[k]):
            return k
        if _are_all_numbers(columns[k]):
            raise InputError(
                f"{body.origin}: {names[k]!r} may hold the numbers of the nodes, or be an "
                f"attribute. Pass node_id={names[k]!r}, or node_id=False if the rows are in order."
            )
        if not any(map(values.is_number, columns[k])):
            return k
    return None


def _are_all_numbers(labels: Sequence[Hashable]) -> bool:
    """Whether the labels are 0, 1, 2, ... or 1, 2, 3, ..., in some order."""
    return are_positions(sorted(map(str, labels), key=lambda text: (len(text), text)))


def _labels(body: Sheet, column: int, tied: set[Hashable]) -> list[Any]:
    codes, labels = number_nodes(body, body.cells[:, [column]])
    if (unnamed := codes[:, 0] == NOBODY).any():
        raise body.error(unnamed.argmax(), "this node has no label. Give it one, or delete it.")
    if len(labels) < len(body):
        row = (codes[:, 0] != np.arange(len(body))).argmax()
        raise body.error(
            row,
            f"{body.cells[row, column]!r} is listed twice. Keep one row, or choose another column "
            "with node_id=.",
        )
    if body.separator == " " and (short := body.cells[:, -1] == "").any():
        raise body.error(short.argmax(), "a value is lacking. Write NA in its place.")
    if labels and key(labels[-1]) not in tied and body.ends_in_footer(labels[-1]):
        raise body.error(
            -1, f"{labels[-1]!r} looks like a footer. Delete it, or move it up if it is a node."
        )
    return labels


def _places(ties: Ties, labels: list[Any], body: Sheet) -> np.ndarray:
    """The row of each node, or -1."""
    places = np.array(places_among(ties.labels, labels), int)
    if ties.order != "numbered" or len(labels) != len(places) or (places >= 0).all():
        return places
    if _are_all_numbers(keys(labels)):
        return np.argsort([int(str(each).lstrip("XV")) for each in keys(labels)])
    ties.remarks.append(f"took the nodes in the order of {body.origin}")
    return np.arange(len(labels))


def _number_by_position(ties: Ties, body: Sheet) -> None:
    """Match row k to the node at that place, or in a list of ties to the node of that number."""
    texts = list(map(str, keys(ties.labels)))
    if ties.order != "numbered" and "".join(texts).isdecimal() and len(texts) < len(body):
        first = 0 if "0" in texts else 1
        labels = [type(ties.labels[0])(k) for k in range(first, first + len(body))]
        if -1 not in (places := places_among(ties.labels, labels)):
            ties.renumber(np.array(places), labels)
    elif ties.order == "mentioned":
        raise InputError(
            f"{ties.origin} gives its nodes no order, so the rows of {body.origin} cannot be "
            "matched to them by position. Add a column of labels."
        )
    if len(body) != len(ties.labels):
        raise InputError(
            f"{body.origin} has {len(body):,} rows for {len(ties.labels):,} nodes. Give it one "
            "for each, or add a column of labels."
        )
    ties.remarks.append(f"took the rows of {body.origin} as the nodes in their order")


def _unlisted(ties: Ties, node: int, body: Sheet, labels: list[Any], heading: str) -> InputError:
    label = ties.labels[node]
    hint = suggestion(label, labels) if len(labels) <= 10_000 else ""
    message = (
        f"{label!r} is not in the column {heading!r} of {body.origin}.{hint} Add it there, or "
        "choose another column with node_id=. If the rows are the nodes in their order, pass "
        "node_id=False."
    )
    mentions = (ties.pairs == node).any(axis=1)
    if mentions.any():
        return ties.error(mentions.argmax(), message)
    return InputError(f"{ties.origin}: {message}")
