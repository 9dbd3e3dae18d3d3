"""The predictors of `lm`, by which coefficients differ between networks or waves."""

import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations, product
from typing import Any

import numpy as np

from ergm.errors import InputError, listing, suggestion
from ergm.formulas.interpreter import CONSTANTS, Expression
from ergm.formulas.syntax import Node, Source, ungrouped, written
from ergm.network.columns import as_attribute, columns, is_missing, sorted_levels
from ergm.network.network import Network
from ergm.spelling import label

type Variables = Mapping[Any, Sequence[Any]]

_MOST_PARTS, _MOST_COLUMNS = 6, 1000


def as_predictor(given: Any) -> Any:
    """A one-sided formula as an `Expression`, and numbers in a form that can be hashed."""
    return Expression.of(Source(given).root) if isinstance(given, str) else as_attribute(given)


def without_offsets(formula: Any) -> tuple[Expression | None, list[Expression]]:
    """A linear model less its ``offset(...)`` terms, or None if nothing is left; and those."""
    rest, offsets = "", []
    for sign, node in _summands(formula):
        if node.data == "call" and node.children[0] == "offset" and len(node.children) == 2:
            offsets.append(Expression.of(node.children[1]))
        else:
            rest += sign + written(node)
    if offsets and rest in ("+0", "-1", "+-1"):
        return None, offsets
    return Expression(rest.removeprefix("+") or "1"), offsets


def extends(
    columns_of: Callable[[Variables], dict[str, np.ndarray]], variables: Variables, fitted: int
) -> bool:
    """Whether the rows after the `fitted` ones leave the predictors of those as they were."""
    if not 0 < fitted < _count(variables):
        return True
    found, known = columns_of(variables), columns_of({k: x[:fitted] for k, x in variables.items()})
    return list(known) == list(found) and all(
        np.allclose(found[name][:fitted], known[name]) for name in known
    )


def only_prefix(prefixes: Sequence[str], name: str) -> str:
    """The one prefix that a term with an estimated decay can have."""
    if len(prefixes) > 1:
        raise InputError(
            f"The decay of {name} cannot be estimated where lm has several predictors. Give it a "
            "value, and fixed=TRUE."
        )
    return prefixes[0]


def _summands(formula: Any) -> Iterator[tuple[str, Node]]:
    if not isinstance(formula, Expression):
        raise InputError(f"lm must be a formula, such as lm=~log(n), and not {formula!r:.60}.")
    root = ungrouped(Source(formula.text).root)
    parts = ["+", *root.children] if root.data == "sum" else ["+", root]
    return zip(map(str, parts[::2]), parts[1::2])


def model_matrix(formula: Any, variables: Variables) -> dict[str, np.ndarray]:
    """The columns of a linear model's formula, named as R names them but with 1 as intercept."""
    effects, has_intercept = [], True
    for sign, node in _summands(formula):
        if (text := Expression.of(node).text) in ("0", "1", "-1"):
            has_intercept = (text == "1") == (sign == "+")
        elif sign == "+":
            effects += _effects(node)
        else:
            raise InputError(f"lm can leave out only the intercept, with -1, and not {text}.")
    found = {"1": np.ones(_count(variables))} if has_intercept else {}
    is_spanned = has_intercept
    for effect in sorted(effects, key=len):
        coded = []
        for node in effect:
            levels, is_factor = _coded(node, variables)
            coded.append(list(levels.items())[int(is_factor and is_spanned) :])
            is_spanned |= is_factor
        if len(found) + np.prod([len(each) for each in coded], dtype=float) > _MOST_COLUMNS:
            raise InputError(f"lm can have at most {_MOST_COLUMNS:,} columns. Use fewer levels.")
        for pairs in product(*coded):
            names, factors = zip(*pairs)
            found[":".join(names)] = reduce(np.multiply, factors)
    if not found:
        raise InputError(f"lm=~{formula.text} gives no predictor. Leave it out.")
    return found


def numbers_for(given: Any, name: str, variables: Variables) -> np.ndarray:
    """A number for each row of the variables, from an expression in them or as given."""
    values = _values(given, variables) if isinstance(given, Expression) else given
    try:
        if np.isfinite(found := np.array(values, float) * np.ones(_count(variables))).all():
            return found
    except TypeError, ValueError:
        pass
    raise InputError(f"{name} must give one number or truth value, or {_count(variables)}.")


def _count(variables: Variables) -> int:
    return len(next(iter(variables.values())))


def _effects(node: Node) -> list[tuple[Node, ...]]:
    """The variables of each effect that ``a``, ``a:b`` or ``a*b`` stands for."""
    node = ungrouped(node)
    if node.data == "sum" and set(node.children[1::2]) == {"+"}:
        return [effect for part in node.children[::2] for effect in _effects(part)]
    if node.data not in ("span", "product", "sum", "power"):
        return [(node,)]
    signs, parts = set(node.children[1::2]), node.children[::2]
    if not signs <= {"*", ":"} or len(parts) > _MOST_PARTS:
        text = Expression.of(node).text
        raise InputError(f"In lm, write arithmetic within I(), as in I({text}).")
    sizes = [len(parts)] if node.data == "span" else range(1, len(parts) + 1)
    chosen = (some for size in sizes for some in combinations(map(_effects, parts), size))
    return [sum(each, ()) for some in chosen for each in product(*some)]


def _coded(node: Node, variables: Variables) -> tuple[dict[str, np.ndarray], bool]:
    """One variable as a column, or as one for each of its levels."""
    name, wrapper = written(node, spaced=True), None
    if node.data == "call" and len(node.children) == 2 and node.children[0] in ("I", "factor"):
        wrapper, node = node.children
    values = _values(Expression.of(node), variables)
    is_number = all(isinstance(x, numbers.Real) and not isinstance(x, bool) for x in values)
    if is_number and wrapper != "factor":
        return {name: numbers_for(values, name, variables)}, False
    levels = [False, True] if isinstance(values[0], bool) else sorted_levels(set(values))
    return {f"{name}{label(x)}": np.array([v == x for v in values], float) for x in levels}, True


def _values(expression: Expression, variables: Variables) -> Sequence[Any]:
    names = Source(expression.text).root.find_data("name")
    for name in {str(each.children[0]).strip("`") for each in names} - {*variables, *CONSTANTS}:
        raise InputError(
            f"There is no variable {name!r}.{suggestion(name, variables)} There are "
            f"{listing(variables, 10)}; to add one, give every graph an attribute of that name. "
            "A node attribute serves in N only if it does not vary within a network."
        )
    first, *others = columns(Network(range(_count(variables)), attributes=variables), expression)
    if others or any(map(is_missing, first.values)):
        raise InputError(
            f"~{expression.text} must give one value for each network. If some lack a variable, "
            "give it to them, or leave them out as in subset=~!is.na(x)."
        )
    return first.values
