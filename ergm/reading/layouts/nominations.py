"""Tables in which each row names a node and several of its partners."""

import re
from collections import defaultdict
from collections.abc import Hashable, Set
from typing import Any

import numpy as np

from ergm.errors import listing
from ergm.reading.cells import values
from ergm.reading.cells.sheets import ID_NAMES, TOP_ROWS, Sheet, plain
from ergm.reading.layouts.ends import NOBODY, number_nodes, without, words_for_nobody
from ergm.reading.options import Options
from ergm.reading.selection import choose_parts, part_option, role_of
from ergm.reading.ties import Ties, counted
from ergm.spelling import key, keys

_USUAL_CODE = re.compile(r"-\d+|([789])\1+")


def is_nomination_list(sheet: Sheet, options: Options) -> bool:
    """Whether one column labels the rows, and others hold those labels, once in each row."""
    sheet = sheet.starting(sheet.title_count())
    if sheet.cells.shape[1] < 3 or len(sheet) < 3:
        return False
    groups = _numbered_columns(sheet, options)
    cells = sheet.cells[1:] if groups or sheet.headed else sheet.cells
    own = _own_column(sheet.cells[0].tolist(), groups) if groups else 0
    partners = max(groups.values(), key=len) if groups else range(1, cells.shape[1])
    if own is None or values.are_marks(cells[:TOP_ROWS, partners], options):
        return False
    egos = set(keys(cells[:, own].tolist()))
    rows = [
        [label for label in keys(row) if label not in ("", "0") and not options.is_missing(label)]
        for row in cells[:TOP_ROWS, partners].tolist()
    ]
    named = [label for row in rows for label in row if not _USUAL_CODE.fullmatch(str(label))]
    if 2 * sum(label in egos for label in named) <= len(named):
        return False
    is_ragged = len(set(map(len, rows))) > 1
    if not any(map(values.is_number, named)):
        # Without headings, a third column of labels must be seen to hold nodes.
        return bool(groups) or any(label in egos for row in rows for label in row[1:])
    # Small counts pass for labels too, but repeat within a row.
    rows = [[label for label in row if label in egos] for row in rows]
    repeating = sum(len(set(row)) < len(row) for row in rows)
    return bool(groups) and 20 * repeating <= len(rows) and (is_ragged or len(partners) > 2)


def read_nominations(sheet: Sheet, options: Options, listed: Set[Hashable]) -> Ties:
    """Read a nomination list. Its other columns are attributes of the nodes."""
    sheet = sheet.starting(0 if is_adjacency_list(sheet) else sheet.title_count())
    groups = _numbered_columns(sheet, options)
    headed = _has_header(sheet, bool(groups), options)
    width = sheet.cells.shape[1]
    names, body = sheet.split_header() if headed else ([f"column{k}" for k in range(width)], sheet)
    own = _own_column(names, groups) or 0
    own = own if options.source is None else sheet.column(names, options.source, "source")
    chosen: set[str] = set()
    if options.target:
        partners = [sheet.column(names, wanted, "target") for wanted in options.target]
    elif len(groups) > 1:
        parts = choose_parts(sheet.origin, list(groups), options, "relations")
        partners = [k for part in parts for k in list(groups.values())[part]]
        chosen = part_option(options)
    else:
        partners = next(iter(groups.values()), [k for k in range(width) if k != own and names[k]])
    codes, labels = _nodes(body, [own, *partners], listed, options)
    rows, columns = np.nonzero(codes[:, 1:] != NOBODY)
    pairs = np.column_stack([codes[rows, 0], codes[rows, columns + 1]])
    ties = Ties(sheet.origin, labels, pairs, np.ones(len(pairs)), body.rows[rows], chosen=chosen)
    ties.directed = True if headed else None
    ties.remarks.append(
        f"took each row as the partners of its {names[own]!r}"
        if headed
        else "took each row as a node and its partners"
    )
    egos = np.unique(codes[:, 0])
    if silent := len(labels) - len(egos):
        ties.order, ties.omits_isolates = "mentioned", True
        ties.remarks.append(f"found no row for {counted(silent, 'partner')}")
    for k in sorted(
        {*range(width)} - {own, *partners, *(k for each in groups.values() for k in each)}
    ):
        found = values.attribute(body, k, options)
        if len(egos) < len(body) or role_of(names[k]) == "time":
            ties.edge_attributes[names[k]] = [found[row] for row in rows.tolist()]
        if len(egos) == len(body) and names[k]:
            ties.node_attributes[names[k]] = found + [None] * silent
    return ties


def _nodes(
    body: Sheet, columns: list[int], listed: Set[Hashable], options: Options
) -> tuple[np.ndarray, list[Any]]:
    """As `number_nodes`, with the nodes that have rows first."""
    codes, labels = number_nodes(body, body.cells[:, columns], order="F")
    egos = {key(labels[k]) for k in set(codes[:, 0].tolist()) - {NOBODY}}
    gone = words_for_nobody(body, codes, labels, listed | egos, options)
    for place, label in enumerate(keys(labels)):
        if label in egos or label in listed or place in gone:
            continue
        if label in ("0", "-"):
            gone.append(place)
        elif _USUAL_CODE.fullmatch(str(label)) and options.na is None:
            raise body.error(
                (codes == place).any(axis=1).argmax(),
                f"{label} has no row, and may be a code for no partner. If so, pass "
                f"na={[label, 'NA']}; if it is a node, pass na='NA'.",
            )
    codes, labels = without(codes, labels, gone)
    if (unnamed := codes[:, 0] == NOBODY).any():
        raise body.error(unnamed.argmax(), "this row does not say whose it is. Give it a label.")
    if len(body) > 2:
        _refuse_footer(body, codes, labels, listed)
    return codes, labels


def _refuse_footer(
    body: Sheet, codes: np.ndarray, labels: list[Any], listed: Set[Hashable]
) -> None:
    *others, last = (labels[k] for k in codes[:, 0].tolist())
    is_odd = not values.is_number(last) and all(map(values.is_number, others))
    is_named = (codes[:, 1:] == codes[-1, 0]).any() or key(last) in listed
    if not is_named and (is_odd or body.ends_in_footer(last)):
        raise body.error(
            -1, f"{last!r} looks like a footer. Delete it, or move it up if it is a node."
        )


def _numbered_columns(sheet: Sheet, options: Options) -> dict[str, list[int]]:
    """The columns whose headings differ only in a number, as friend1 and friend2 do, by stem."""
    groups = defaultdict(list)
    headings = sheet.cells[0].tolist()
    for k, heading in enumerate(headings):
        if isinstance(heading, str) and heading not in sheet.cells[1:, 0]:
            stem = re.sub(r"[\W_]*\d+(st|nd|rd|th)?(?=\D*$)", "", heading).strip("_. ").lower()
            if plain(stem) and not (k == 0 and heading[-1].isdigit() and stem in ("v", "x")):
                groups[stem].append(k)
    found = {stem: columns for stem, columns in groups.items() if len(columns) > 1}
    is_header = options.header is not False and sheet.headed is not False
    return found if is_header else {}


def _own_column(names: list[Any], groups: dict[str, list[int]]) -> int | None:
    """The column that says whose row it is."""
    taken = {k for columns in groups.values() for k in columns}
    free = [k for k, name in enumerate(names) if k not in taken and name and not role_of(str(name))]
    usual = [k for k in free if plain(names[k]) in ("ego", "egoid", "respondent", *ID_NAMES)]
    return next(iter(usual or free), None if names[0] else 0)


def is_adjacency_list(sheet: Sheet) -> bool:
    """Whether NetworkX wrote it as one. That may begin with isolates, which are no titles."""
    return "# GMT " in sheet.comment


def _has_header(sheet: Sheet, is_numbered: bool, options: Options) -> bool:
    if options.header is not None or sheet.headed is not None:
        return bool(sheet.headed if options.header is None else options.header)
    first = values.distinct(sheet.cells[0], options)
    is_named = any(
        isinstance(name, str) and not name.isdecimal() for name in (options.source, *options.target)
    )
    if is_numbered or is_named:
        return True
    if is_adjacency_list(sheet) or not set(first).isdisjoint(sheet.cells[1:].ravel().tolist()):
        return False
    if all(map(values.is_number, first)):
        return False
    raise sheet.error(
        0, f"{listing(first)} may be headings or nodes. Pass header=True or header=False."
    )
