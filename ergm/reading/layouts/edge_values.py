"""The columns of an edge list besides its ends: weights, unobserved dyads and attributes."""

import numpy as np

from ergm.errors import InputError, listing
from ergm.reading.cells import values
from ergm.reading.cells.sheets import Sheet, plain
from ergm.reading.options import Options
from ergm.reading.selection import role_of
from ergm.reading.ties import Ties
from ergm.spelling import key

WEIGHT_NAMES = ("weight", "weights", "value", "strength", "count", "frequency", "tie")


def read_other_columns(
    ties: Ties, body: Sheet, names: list[str], columns: list[int], options: Options
) -> None:
    """Read weights, unobserved dyads, Gephi's direction, and the rest as edge attributes."""
    by_name = {plain(names[k]): k for k in columns}
    unobserved = np.zeros(len(body), bool)
    if (column := by_name.get("missing")) is not None:
        way_out = "Write TRUE or FALSE in the column 'missing'."
        cells = body.cells[:, column]
        marks = values.entries(
            body, np.where(np.equal(cells, np.array(None)), 0, cells), options, way_out
        )
        ties.refuse(~np.isin(marks, (0, 1)), "it is not clear if {pair} is missing. " + way_out)
        unobserved, columns = marks == 1, [k for k in columns if k != column]
    if (column := by_name.get("type")) is not None:
        kinds = {str(kind).lower() for kind in values.distinct(body.cells[:, column], options)}
        if kinds and kinds <= {"directed", "undirected"}:
            if len(kinds) > 1:
                raise body.error(
                    0, f"{names[column]!r} mixes directed and undirected ties. Use one kind."
                )
            ties.directed, columns = kinds == {"directed"}, [k for k in columns if k != column]
    if options.by and (column := by_name.get(plain(options.by))) in columns:
        ties.edge_attributes[names[column]] = values.attribute(body, column, options)
        columns = [k for k in columns if k != column]
    weight = _weight_column(ties, body, names, columns, options)
    if weight is not None and options.weight is not False:
        way_out = "Write a number, or NA if unobserved; or pass weight=False to ignore weights."
        cells = body.cells[:, weight]
        ties.refuse((cells == "") & ~unobserved, "the weight of {pair} is blank. " + way_out)
        ties.weights, ties.valued = values.entries(body, cells, options, way_out), True
    ties.weights[unobserved] = np.nan
    for column in columns:
        if (column != weight and not options.covariate) or role_of(names[column]):
            # A graph's `weight` is the chosen column.
            name = "other_weight" if names[column] == "weight" else names[column]
            ties.edge_attributes[name] = values.attribute(body, column, options)
    ties.edge_attributes.pop(names[weight] if weight is not None else "", None)


def _weight_column(
    ties: Ties, body: Sheet, names: list[str], columns: list[int], options: Options
) -> int | None:
    """The column that says which rows are ties, if there is one and no other could."""
    if not isinstance(options.weight, bool | None):
        return body.column(names, options.weight, "weight")
    if options.response is not None:
        if named := [k for k in columns if plain(names[k]) == plain(options.response)]:
            return named[0]
        if not columns and options.repeats is None:
            raise InputError(
                f"{ties.origin} has no column of values besides the two ends. Add one; or to "
                "count how often each pair is listed, pass repeats='sum'."
            )
        # Values without a heading of their own may be given any name.
        if options.response != "weight" and [names[k] for k in columns] not in ([], ["weight"]):
            return body.column(names, options.response, "response")
    usual = [plain(options.covariate)] * bool(options.covariate) + list(WEIGHT_NAMES)
    named = [k for name in usual for k in columns if plain(names[k]) == name]
    weight = named[0] if named else None
    rest = [k for k in columns if k != weight and not role_of(names[k]) and plain(names[k]) != "id"]
    if options.weight is False or not rest:
        return weight
    if options.weight is True or options.covariate or options.response:
        if weight is None and len(rest) > 1:
            raise InputError(
                f"{ties.origin} may have its values in any of {listing(names[k] for k in rest)}. "
                f"Choose one, as in weight={names[rest[0]]!r}."
            )
        return rest[0] if weight is None else weight
    is_complete = options.by is None and _lists_every_dyad(ties)
    if weight is not None:
        if _first_no(body, weight, options) is not None:
            return weight
        rest = [k for k in rest if is_complete or k in named]
    rivals = {k: row for k in rest if (row := _first_no(body, k, options)) is not None}
    if rivals and not (options.relation and weight is None and len(rest) == 1):
        column, row = next(iter(rivals.items()))
        more = listing(names[k] for k in rivals if k != column)
        raise body.error(
            row,
            f"{names[column]!r} is {body.cells[row, column]}, which may mean that there is no tie. "
            f"Pass weight={names[column]!r} if so{f', or choose among {more}' * bool(more)}; or "
            "else weight=False.",
        )
    if weight is None and is_complete and not (options.relation or options.time):
        raise InputError(
            f"{ties.origin} lists every pair of nodes, so its rows may not all be ties. Choose a "
            f"column of values, as in weight={names[rest[0]]!r}, or the rows that have one value, "
            f"as in relation={body.cells[0, rest[0]]!r}; or pass weight=False."
        )
    return weight


def _first_no(body: Sheet, column: int, options: Options) -> int | None:
    """The first row in which a column of numbers or truth values says 0 or no."""
    cells = body.cells[:, column]
    found = values.distinct(cells, options)
    noes = [
        cell for cell in found if key(cell) == "0" or values.MARKS.get(str(cell).lower()) is False
    ]
    if not noes or not all(values.is_number(x) or str(x).lower() in values.MARKS for x in found):
        return None
    return int((cells == np.array(noes[0], object)).argmax())


def _lists_every_dyad(ties: Ties) -> bool:
    n = len(ties.labels)
    dyads = n * (n - 1) // 2
    return n > 3 and len(ties.pairs) >= dyads == len(np.unique(ties.keys(False)[~ties.loops]))
