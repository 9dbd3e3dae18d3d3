"""Tables with a tie in each row."""

import re
from collections.abc import Hashable, Set
from itertools import combinations

import numpy as np

from ergm.errors import listing
from ergm.reading.cells import values
from ergm.reading.cells.sheets import TOP_ROWS, Sheet, plain
from ergm.reading.layouts.edge_values import WEIGHT_NAMES, read_other_columns
from ergm.reading.layouts.ends import NOBODY, number_nodes, overlap, without, words_for_nobody
from ergm.reading.options import Options
from ergm.reading.selection import role_of
from ergm.reading.ties import Ties, counted
from ergm.spelling import key, keys

_END_NAMES = (
    ("source", "target"),
    ("from", "to"),
    ("tail", "head"),
    ("sender", "receiver"),
    ("ego", "alter"),
    ("origin", "destination"),
    ("src", "dst"),
    ("node1", "node2"),
    ("nodea", "nodeb"),
    ("id1", "id2"),
    ("vertex1", "vertex2"),
    ("v1", "v2"),
)
#: The ends of a list without headings are judged by this many rows.
_SAMPLE_ROWS = 10_000


def find_header(sheet: Sheet, options: Options) -> int | None:
    """The row whose headings say where the ends are, if there is one."""
    if options.header is False:
        return None
    given = {plain(name) for name in (options.source, *options.target)}
    for index, row in enumerate(sheet.cells[:TOP_ROWS].tolist()):
        names = set(map(plain, set(row)))
        if isinstance(options.source, str) and given <= names:
            return None if options.source.isdecimal() and not options.header else index
        if _named_ends(list(names)):
            return index
        if len(names) > 2 and index > 10:
            break
    return None


def read_edge_list(sheet: Sheet, options: Options, listed: Set[Hashable]) -> Ties:
    """Read an edge list. `listed` has the `key` of each node that is known from elsewhere."""
    header = find_header(sheet, options)
    skipped = (0 if sheet.headed else sheet.title_count()) if header is None else header
    remarks = [f"began at row {sheet.rows[skipped]}"] if skipped else []
    sheet = sheet.starting(skipped)
    if sheet.cells.shape[1] < 2:
        raise sheet.error(
            0,
            f"{str(sheet.cells[0, 0])[:40]!r} is a single cell, but a tie has two ends. Name the "
            "character between them, as in separator=':'.",
        )
    if header is not None or _has_header(sheet, options, listed):
        names, body = sheet.split_header()
        if header is None and options.header is None and options.source is None:
            remarks.append(f"took {listing(filter(None, names), 3)} as headings")
    else:
        names, body = _default_names(sheet, options), sheet
    ends = _ends(sheet, body, names, options, listed)
    codes, labels = number_nodes(body, body.cells[:, ends])
    codes, labels = without(codes, labels, words_for_nobody(body, codes, labels, listed, options))
    others = [k for k, name in enumerate(names) if name and k not in ends]
    if not (complete := (codes != NOBODY).all(axis=1)).all():
        _require_isolates(body, codes, labels, listed, names, options)
        remarks.append(f"{counted((~complete).sum(), 'row')} named no partner")
        body, codes = body[complete], codes[complete]
    ties = Ties(sheet.origin, labels, codes, np.ones(len(body)), body.rows, order="mentioned")
    ties.omits_isolates = True
    ties.remarks = remarks
    _heed_comment(ties, sheet.comment, options)
    read_other_columns(ties, body, names, others, options)
    _sort_numbers(ties)
    return ties


def _named_ends(names: list[str]) -> list[list[int]]:
    """The pairs of columns whose headings are usual for the ends of a tie."""
    headings, found = [plain(name) for name in names], []
    for pair in _END_NAMES:
        for suffix in ("", "id", "node", "nodeid", "name"):
            source, target = (end + suffix for end in pair)
            # R heads the columns of any matrix V1, V2, V3, ...
            if source in headings and target in headings and source[:-1] + "3" not in headings:
                found.append([headings.index(source), headings.index(target)])
                break
    return found


def _has_header(sheet: Sheet, options: Options, listed: Set[Hashable]) -> bool:
    """Whether a first row without the usual headings is a header all the same."""
    if options.header is not None or sheet.headed is not None:
        return bool(sheet.headed if options.header is None else options.header)
    if isinstance(options.source, str) and not options.source.isdecimal():
        return True
    first, rest = sheet.cells[0].tolist(), sheet.cells[1:]
    if not len(rest) or any(map(values.is_number, first)):
        return False
    if listed:
        return listed.isdisjoint(keys(first))
    if any(all(map(values.is_number, column[:TOP_ROWS])) for column in rest.T):
        return True
    if any((rest == name).any() for name in first[:2] if name):
        return False
    raise sheet.error(
        0, f"{listing(first)} may be headings or a tie. Pass header=True or header=False."
    )


def _default_names(sheet: Sheet, options: Options) -> list[str]:
    """Names for columns without headings: two ends, and a weight unless it looks like a time."""
    top = sheet.cells[:_SAMPLE_ROWS]
    names = [f"column{k}" for k in range(top.shape[1])]
    if len(names) == 3 and options.source is None and not (options.two_mode or options.covariate):
        first, last = overlap(top[:, 0], top[:, 1]), overlap(top[:, 1], top[:, 2])
        loops = [(top[:, k] == top[:, k + 1]).any() for k in (0, 1)]
        if not loops[1] and last > first * (1 if loops[0] else 2):
            raise sheet.error(
                0,
                "the last two columns look like the ends of ties, and the first like a time. If "
                "so, pass source=1, target=2, time='all'; or else source=0, target=1.",
            )
    ends = ["0", "1"] if options.source is None else [str(options.source), str(options.target[0])]
    if len(names) == 3 and ends == ["0", "1"]:
        names[2] = _third_name(sheet, options)
    elif len(names) == 3 and ends == ["1", "2"] and options.time:
        names[0] = "time"
    return ["source", "target", *names[2:]] if options.source is None and len(names) < 4 else names


def _third_name(sheet: Sheet, options: Options) -> str:
    if options.weight is not None or options.repeats or options.covariate or options.response:
        return "weight"
    if options.time or {*options.relation} - {"positive", "negative"}:
        return "time" if options.time else "relation"
    is_time = re.compile(r"(19|20)\d\d|\d{9,13}|\d{4}-\d\d-\d\d.*").fullmatch
    rows = set(map(tuple, sheet.cells[:_SAMPLE_ROWS].tolist()))
    if len({row[:2] for row in rows}) < len(rows) or all(is_time(str(key(x))) for *_, x in rows):
        raise sheet.error(
            0,
            "the third column may hold weights, or waves or times. Pass weight=True; or choose a "
            f"time, as in time={sheet.cells[0, 2]!r}; or merge all with time='all'.",
        )
    return "weight"


def _ends(
    sheet: Sheet, body: Sheet, names: list[str], options: Options, listed: Set[Hashable]
) -> list[int]:
    if options.source is not None:
        given = {"source": options.source, "target": options.target[0]}
        return [sheet.column(names, wanted, option) for option, wanted in given.items()]
    top = body.cells[:_SAMPLE_ROWS]
    # From and to may be times, where other headings name the ends.
    if named := _named_ends(names):
        return max(named, key=lambda pair: [plain(names[k]) for k in pair] != ["from", "to"])
    roles = ("", "missing", plain(options.weight), plain(options.covariate), *WEIGHT_NAMES)
    ends = [k for k, name in enumerate(names) if plain(name) not in roles]
    if len(ends) > 2:
        ends = [k for k in ends if not role_of(names[k])]
    if len(ends) == 3:
        ends = _without_number_of_tie(ends, names, top)
    if len(ends) > 2 and options.covariate:
        ends = [k for k in ends if not listed.isdisjoint(keys(top[:, k].tolist()))][:2]
    if len(ends) == 2:
        return ends
    likely = [k for k in range(min(len(names), 20)) if not values.are_marks(top[:, k], options)]
    pairs = combinations(likely, 2)
    source, target = max(pairs, key=lambda pair: overlap(*top[:, pair].T), default=(0, 1))
    raise sheet.error(
        0,
        f"it is not clear which of {listing(sheet.cells[0], 10)} are the ends of a tie. Name the "
        f"columns or their positions, as in source={source}, target={target}. If each row names "
        "several partners, pass layout='nominations'; for a matrix, layout='matrix'.",
    )


def _without_number_of_tie(columns: list[int], names: list[str], top: np.ndarray) -> list[int]:
    """A column headed "id" numbers the ties, unless it looks more like an end than another does."""
    others = [k for k in columns if plain(names[k]) != "id"]
    best = max(overlap(*top[:, pair].T) for pair in combinations(columns, 2))
    return others if len(others) == 2 and 2 * overlap(*top[:, others].T) >= best else columns


def _require_isolates(
    body: Sheet,
    codes: np.ndarray,
    labels: list[Hashable],
    listed: Set[Hashable],
    names: list[str],
    options: Options,
) -> None:
    """Refuse the rows without a partner that may be something other than a node on its own."""
    lacking = codes == NOBODY
    tied = set(codes[~lacking.any(axis=1)].ravel().tolist())
    known = {_kind_of(character) for k in tied for character in str(labels[k])}
    weights = [k for k, name in enumerate(names) if plain(name) in WEIGHT_NAMES]
    for row in np.flatnonzero(lacking.any(axis=1) & ~lacking.all(axis=1)).tolist():
        label = labels[codes[row].max()]
        is_blank = "" in body.cells[row, 1:].tolist()
        is_footer = is_blank and row == len(body) - 1 and body.ends_in_footer(label)
        is_odd = is_blank and bool(known) and not set(map(_kind_of, str(label))) <= known
        is_weighted = any(key(w) != "0" for w in values.distinct(body.cells[row, weights], options))
        if lacking[row, 0] or is_weighted or ((is_footer or is_odd) and key(label) not in listed):
            raise body.error(
                row,
                f"the tie of {label!r} lacks an end. Fill it in or delete the row; or list "
                "isolates in a table given as nodes=.",
            )


def _kind_of(character: str) -> str:
    return (
        "a"
        if character.isalpha() or character in "-'’."
        else "0"
        if character.isdigit()
        else character
    )


def _heed_comment(ties: Ties, comment: str, options: Options) -> None:
    """The archives SNAP and KONECT state the kind of network in a comment."""
    if re.match(r"\n(# Directed graph|% asym\b)", comment) and options.directed is None:
        ties.directed = True
    if comment.startswith("\n% bip ") and options.two_mode is not False:
        (rows, tails), (columns, heads) = (
            np.unique(end, return_inverse=True) for end in ties.pairs.T
        )
        sides = ("row", rows), ("column", columns)
        ties.labels = [f"{stem}{ties.labels[k]}" for stem, side in sides for k in side.tolist()]
        ties.pairs = np.column_stack([tails, heads + len(rows)])
        ties.node_attributes["bipartite"] = [0] * len(rows) + [1] * len(columns)


def _sort_numbers(ties: Ties) -> None:
    """Put nodes that are numbers in their order, which a matrix without labels would follow."""
    texts = list(map(str, ties.labels))
    if "".join(texts).isdecimal() and max(map(len, texts)) < 19:
        numbers = np.fromiter(map(int, texts), np.int64, len(texts))
        order = np.argsort(numbers, kind="stable")
        ties.renumber(np.argsort(order), list(map(ties.labels.__getitem__, order.tolist())))
        if numbers.min() in (0, 1) and (np.diff(numbers[order]) == 1).all():
            ties.order = "stated"
