"""A survey of some members of a network, each of whom names their partners."""

from collections.abc import Hashable, Sequence
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing, repeats, suggestion
from ergm.network.network import ABSENT
from ergm.reading.surveys import Columns, read_table
from ergm.spelling import folded, keys, places_among

_EGO_IDS = "egoid", "ego", "respondentid", "respondent"
_ALTER_IDS = "altid", "alterid", "alter"
_ENDS = ("srcid", "tgtid"), ("source", "target"), ("from", "to"), ("alter1", "alter2")


@attrs.frozen(eq=False, init=False, repr=False)
class EgoSample:
    """Respondents, called egos, and the partners that they name, called alters.

    Ties are undirected. Alters need no names, as they are not matched between egos.

    Parameters
    ----------
    egos
        A DataFrame or a file with a row for each ego, those without partners included.
    alters
        One with a row for each partner of each ego. Attributes have the same headings as in `egos`.
    alter_ties
        For terms on triangles: one with a row for each tie between two alters of an ego. Its
        columns are the ego, `source` and `target`, and `alters` then needs a column `alter`.
    weights
        The column of `egos` that holds survey weights, or a number for each. Only ratios matter.
    ego_id
        The column that names the ego in every table. By default it is headed `ego`, `ego_id` or
        the like; in `egos` it may also be `id`, or the index.
    **options
        For files: `separator`, `decimal`, `encoding` and `na`, as for `read_network`.

    Examples
    --------
    >>> import ergm, pandas as pd
    >>> egos = pd.DataFrame({"ego": [1, 2, 3], "sex": ["F", "M", "F"]})
    >>> ergm.EgoSample(egos, pd.DataFrame({"ego": [1, 1, 2], "sex": ["M", "M", "F"]}))
    <EgoSample of 3 egos with 3 alters>
    """

    egos: Columns
    alters: Columns
    #: The number of each alter's ego.
    owners: np.ndarray
    #: Rows of two numbers of alters, or None if such ties were not asked about.
    alter_ties: np.ndarray | None
    weights: np.ndarray

    def __init__(
        self,
        egos: Any,
        alters: Any,
        alter_ties: Any = None,
        *,
        weights: Any = None,
        ego_id: str | None = None,
        **options: Any,
    ) -> None:
        names = _EGO_IDS if ego_id is None else (_plain(ego_id),)
        own, theirs = (
            read_table(egos, "egos", options, ABSENT),
            read_table(alters, "alters", options, ABSENT),
        )
        ids = keys(_taken(own, (*names, "id", "index"), "egos"))
        if len(ids) < 2:
            raise InputError("A survey needs two or more egos.")
        if twice := repeats(ids):
            raise InputError(f"The egos {listing(twice)} are listed twice. Keep one row for each.")
        owners = _owners(_taken(theirs, (*names, "id"), "alters"), ids, "alters")
        ties = None
        if alter_ties is not None:
            table = read_table(alter_ties, "alter ties", options, ABSENT)
            named = _taken(theirs, (*_ALTER_IDS, "id"), "alters", "alter")
            ties = _ties(
                table, _owners(_taken(table, names, "alter ties"), ids, "alter ties"), owners, named
            )
        self.__attrs_init__(own, theirs, owners, ties, _weights(weights, own, ids))

    def __len__(self) -> int:
        return len(self.weights)

    def __repr__(self) -> str:
        return f"<EgoSample of {len(self):,} egos with {len(self.owners):,} alters>"


def _plain(heading: Any) -> str:
    return "".join(filter(str.isalnum, folded(str(heading))))


def _taken(table: Columns, names: Sequence[str], what: str, role: str = "ego") -> list[Any]:
    """The first column of these names, which leaves the table."""
    headings = {_plain(heading): heading for heading in reversed(table)}
    if (name := next((each for each in names if each in headings), None)) is None:
        way_out = "Pass ego_id='its heading'." if role == "ego" else f"Head it {role!r}."
        raise InputError(
            f"No column of the {what} names the {role}; they have {listing(table, 10)}. {way_out}"
        )
    if ABSENT in (column := table.pop(headings[name])):
        row = column.index(ABSENT) + 1
        raise InputError(
            f"Row {row} of the {what} has no {headings[name]!r}. Fill it in or delete it."
        )
    return column


def _owners(given: list[Any], ids: Sequence[Hashable], what: str) -> np.ndarray:
    owners = np.array(places_among(given, ids), np.int64)
    if (owners < 0).any():
        unknown = listing(dict.fromkeys(given[k] for k in np.flatnonzero(owners < 0)))
        raise InputError(
            f"The {what} name the egos {unknown}, who are not among the egos. Add them."
        )
    return owners


def _ties(table: Columns, egos: np.ndarray, owners: np.ndarray, named: list[Any]) -> np.ndarray:
    alters = list(zip(owners.tolist(), keys(named)))
    if twice := repeats(alters):
        raise InputError(f"An ego has two alters called {twice[0][1]!r}. Tell them apart.")  # type: ignore[index]
    numbers, ends = dict(zip(alters, range(len(alters)))), []
    for names, role in zip(zip(*_ENDS), ("source", "target")):
        pairs = list(zip(egos.tolist(), keys(_taken(table, names, "alter ties", role))))
        if unknown := [alter for ego, alter in pairs if (ego, alter) not in numbers]:
            raise InputError(
                f"The alter ties name {listing(unknown)}, whom their ego did not name."
            )
        ends.append([numbers[pair] for pair in pairs])
    ties = np.sort(np.array(ends, np.int32).T, axis=1)
    if (ties[:, 0] == ties[:, 1]).any():
        raise InputError("An alter tie joins an alter to itself. Delete it.")
    return np.unique(ties, axis=0)


def _weights(given: Any, egos: Columns, ids: Sequence[Hashable]) -> np.ndarray:
    if isinstance(given, str):
        alike = [name for name in egos if folded(str(name)) == folded(given)]
        given = alike[0] if len(alike) == 1 else given
        if given not in egos:
            raise InputError(f"The egos have no column {given!r}.{suggestion(given, egos)}")
        given = egos[given]
    try:
        values = [
            np.nan if each is ABSENT else each
            for each in ([1] * len(ids) if given is None else given)
        ]
        weights = np.array(values, float).reshape(len(ids))
    except TypeError, ValueError:
        raise InputError(
            f"weights must name a column of numbers, or give {len(ids)} of them."
        ) from None
    if len(wrong := np.flatnonzero(~(np.isfinite(weights) & (weights > 0)))):
        raise InputError(
            f"The egos {listing(ids[k] for k in wrong.tolist())} have no positive weight. Give "
            "them one, or remove them and their alters."
        )
    return weights / weights.sum()
