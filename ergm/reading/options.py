"""What the user can say about a network's data."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from ergm.errors import InputError, finite_number, one_of
from ergm.spelling import key

NA_WORDS = frozenset(["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"])
LAYOUTS = "edges", "nominations", "matrix"
RULES = "sum", "mean", "min", "max", "first", "last"


class SeveralParts(InputError):
    """A file holds several sheets or relations, and the `option` has chosen none of the `names`."""

    def __init__(self, message: str, option: str = "", names: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.option, self.names = option, names


def _several(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _words(given: Any) -> frozenset[str] | None:
    return None if given is None else frozenset(map(str, _several(given))) - {""}


def _codes(given: Any) -> tuple[float, ...]:
    return tuple(finite_number(code, "A code for dyads") for code in _several(given))


@attrs.frozen(eq=False)
class Options:
    """The keyword arguments of `read_network`, which describes them."""

    nodes: Any = None
    covariates: Mapping[str, Any] | None = None
    directed: bool | None = None
    two_mode: bool | None = None
    layout: str | None = None
    header: bool | None = None
    source: str | int | None = None
    target: tuple[Any, ...] = attrs.field(default=None, converter=_several)
    weight: str | int | bool | None = None
    response: str | None = None
    relation: tuple[Any, ...] = attrs.field(default=None, converter=_several)
    time: tuple[Any, ...] = attrs.field(default=None, converter=_several)
    repeats: str | None = None
    unobserved: tuple[float, ...] = attrs.field(default=None, converter=_codes)
    impossible: tuple[float, ...] = attrs.field(default=None, converter=_codes)
    forced: tuple[float, ...] = attrs.field(default=None, converter=_codes)
    node_id: str | int | bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    nodes_sheet: str | None = None
    na: frozenset[str] | None = attrs.field(default=None, converter=_words)
    drop_loops: bool = False
    #: The name of the covariate that the data hold, if they hold no network.
    covariate: str | None = None
    #: The column that tells many networks apart.
    by: str | None = None

    def __attrs_post_init__(self) -> None:
        for name in ("directed", "two_mode", "header"):
            if (value := getattr(self, name)) not in (None, True, False):
                raise InputError(f"{name} must be True, False or None, not {value!r}.")
        for name, choices in ("layout", LAYOUTS), ("repeats", RULES), ("decimal", ".,"):
            if getattr(self, name) is not None:
                one_of(getattr(self, name), name, choices)
        if self.separator is not None and (
            not isinstance(self.separator, str) or self.separator in '"\r\n' or self.separator[1:]
        ):
            raise InputError(f"separator must be one character, not {self.separator!r}.")
        if (self.source is None) != (not self.target) and self.layout != "nominations":
            raise InputError("Give both source= and target=, or neither.")
        if self.response is not None:
            if not isinstance(self.response, str) or self.response in ("", "missing"):
                raise InputError(f"response must name the ties' values, not {self.response!r}.")
            if self.weight is False:
                raise InputError("weight=False leaves no values for response. Leave out one.")
        if self.directed and self.two_mode:
            raise InputError("Two-mode networks are undirected. Leave out directed=True.")
        if not isinstance(self.covariates, Mapping | None):
            raise InputError("covariates must map names to data, as in {'km': 'km.csv'}.")
        if len({*self.codes}) < len(self.codes):
            raise InputError("unobserved=, impossible= and forced= must all be different codes.")

    @property
    def codes(self) -> tuple[float, ...]:
        """The values that stand for a state of a dyad, and are no weights."""
        return *self.unobserved, *self.impossible, *self.forced

    @property
    def missing_words(self) -> frozenset[str]:
        """The words for a missing value."""
        return NA_WORDS if self.na is None else self.na

    def is_missing(self, cell: Any) -> bool:
        """Whether a cell marks a missing value."""
        return cell is None or (cell if type(cell) is str else key(cell)) in self.missing_words


READING_OPTIONS = tuple(
    name for name in attrs.fields_dict(Options) if name not in ("covariate", "by")
)
