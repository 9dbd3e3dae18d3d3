"""The errors and warnings that ergm raises, and the checks that raise them."""

import difflib
import numbers
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import islice
from typing import Any


class ErgmError(Exception):
    """A refusal. The message names the cause and the way out."""


class InputError(ErgmError, ValueError):
    """An argument that cannot be used."""


class TooLargeError(InputError):
    """A job past a stated limit of size or memory."""


class ConvergenceError(ErgmError):
    """Chains or an estimate did not settle, so there is no result to trust.

    If it ends the search of a fit, `history` holds the search's rounds as `Fit.history` would, and
    `coefficients` where it stood. The error can be passed to `ergm.fit` as `start`.
    """

    history: Any = None
    coefficients: Any = None


class TimeLimitError(ConvergenceError):
    """A fit that had not ended within its `time_limit`."""


class DegeneracyError(ConvergenceError):
    """The model puts its weight on graphs unlike the observed one.

    `model` is the model at which that was seen, for `ergm.phase_diagram` or `ergm.sample`.
    """

    def __init__(self, message: str, model: object = None, rival: Any = None) -> None:
        super().__init__(message)
        self.model, self._rival = model, rival

    @cached_property
    def graph(self) -> Any:
        """A NetworkX graph of the kind that takes over, or None if none was seen."""
        return self._rival and self._rival.to_networkx()


class NoEstimateError(ErgmError):
    """The data do not determine finite coefficients."""


class ErgmWarning(UserWarning):
    """Explicit settings were obeyed, but the result looks unreliable."""


def whole_number(value: object, name: str, minimum: int = 0) -> int:
    """Return `value` as an int, or refuse it by `name`."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if number.is_integer() and number >= minimum:
            return int(number)
    raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")


class _NoSuchDraw(InputError, IndexError):
    pass


def draw_number(index: object, count: int) -> int:
    """Return `index` if it picks one of `count` draws, from either end."""
    if isinstance(index, numbers.Integral) and -count <= int(index) < count:
        return int(index)
    raise _NoSuchDraw(f"There is no draw {index!r}; there are {count}, numbered from 0.")


def finite_number(value: object, name: str) -> float:
    """Return `value` as a finite float, or refuse it by `name`."""
    if isinstance(value, numbers.Real) and abs(float(value)) < float("inf"):
        return float(value)
    raise InputError(f"{name} must be a finite number, not {value!r}.")


def one_of(value: object, name: str, choices: Iterable[str]) -> str:
    """Return `value` if it is among `choices`, or refuse it by `name`."""
    choices = list(choices)
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(
        f"{name} must be one of {listing(choices, 20)}, not {value!r}.{suggestion(value, choices)}"
    )


def repeats(names: Iterable[Hashable]) -> list[Hashable]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def listing(items: Iterable[object], most: int = 5) -> str:
    """Quote the first few of `items` for a message."""
    shown = [repr(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def suggestion(word: object, known: Iterable[object], cutoff: float = 0.6) -> str:
    """Return " Did you mean ...?" for the known name nearest to `word`, or nothing."""
    by_lower_case = {str(name).lower(): name for name in known}
    near = difflib.get_close_matches(str(word).lower(), by_lower_case, 1, cutoff)
    return f" Did you mean {by_lower_case[near[0]]!r}?" if near else ""
