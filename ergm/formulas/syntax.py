"""The grammar of formulas, their limits, and errors that show the place."""

import inspect
import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

lazy import lark

from ergm.errors import InputError, listing, suggestion
from ergm.spelling import label

MAX_LENGTH = 100_000
MAX_DEPTH = 50
MAX_NUMBERS = 1_000_000

# Terms and their arguments share one grammar, with R's order of operations.
_GRAMMAR = r"""
start: value
?value: either
    | either? "~" either -> formula
    | ("function" | "\\") "(" _arguments? ")" value -> function
?either: both (OR both)*
?both: negation (AND negation)*
?negation: comparison | NOT negation -> unary
?comparison: sum (RELATION sum)?
?sum: product ((PLUS | MINUS) product)*
?product: special ((TIMES | OVER) special)*
?special: span (SPECIAL span)*
?span: signed (COLON signed)*
?signed: power | (PLUS | MINUS) signed -> unary
?power: atom (POWER signed)?
?atom: NUMBER -> number
    | STRING -> string
    | NAME -> name
    | NAME "(" _arguments? ")" -> call
    | atom "[" _arguments "]" -> index
    | atom "$" NAME -> member
    | "[" _arguments? "]" -> vector
    | "(" value "," _arguments? ")" -> vector
    | ("(" value ")" | "{" value "}") -> group
_arguments: argument ("," argument)* ","?
?argument: value | (NAME | STRING) "=" value -> keyword
OR: /\|\|?/
AND: /&&?/
NOT: "!"
RELATION: /[<>]=?|[=!]=/
PLUS: "+"
MINUS: "-"
TIMES: "*"
OVER: "/"
SPECIAL: /%[^%\s]*%|\|>/
COLON: ":"
POWER: "^" | "**"
NAME: /([^\W\d]|\.(?!\d))[\w.]*|`[^`]+`/
NUMBER: /(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?L?/
STRING: /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/
%ignore /\s+|#[^\n]*/
"""

#: A `lark.Tree`, whose `data` names the rule.
type Node = Any


@cache
def _parser() -> Any:
    return lark.Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


@lru_cache(128)
def _tree(text: str) -> Node:
    """An expression is kept as text, and so is parsed each time that it is used."""
    return _parser().parse(text).children[0]


class Source:
    """The text of a formula, and its tree."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(
                f"A formula can have at most {MAX_LENGTH:,} characters, and this one has "
                f"{len(text):,}. Pass a list of objects instead."
            )
        if not text.strip("~ \t\r\n"):
            raise InputError("The formula is empty. Give at least one term.")
        self.text = text
        self.root = self._parsed()
        level = [self.root]
        for _ in range(MAX_DEPTH):
            level = [part for node in level for part in node.children if hasattr(part, "data")]
        if level:
            raise self.error(level[0], f"A formula can be nested at most {MAX_DEPTH} deep.")

    def _parsed(self) -> Node:
        try:
            return _tree(self.text)
        except lark.UnexpectedInput as error:
            if getattr(getattr(error, "token", None), "type", None) == "$END":
                message = "The formula ends too soon. Close every bracket and finish every term."
                raise self.error(len(self.text), message) from None
            place = error.pos_in_stream or 0
            found = self.text[place]
            fault = "This quote is never closed or" if found in "'\"" else f"{found!r}"
            message = f"{fault} is out of place. Join terms with + and arguments with commas."
            raise self.error(place, message) from None

    def error(self, place: Any, message: str) -> InputError:
        """An error that marks a position, a token or a node."""
        if not isinstance(place, int):
            place = place.meta.start_pos if hasattr(place, "meta") else place.start_pos
        line, start = re.sub(r"\s", " ", self.text), max(0, place - 50)
        return InputError(f"{message}\n  {line[start : place + 40]}\n  {' ' * (place - start)}^")

    @contextmanager
    def blaming(self, place: Any) -> Iterator[None]:
        """Mark the place in any error that marks none yet."""
        try:
            yield
        except InputError as error:
            if str(error).endswith("^"):
                raise
            raise self.error(place, str(error)) from None


def unquoted(token: str) -> str:
    """The name or the text that a token stands for."""
    if token[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", token[1:-1])
    return str(token).strip("`")


def quoted(text: str) -> str:
    """The token for a text."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def ungrouped(node: Node) -> Node:
    """The node without the brackets around it."""
    return ungrouped(node.children[0]) if node.data == "group" else node


def written(node: Node, replaced: Mapping[str, str] = {}, spaced: bool = False) -> str:
    """A node as R prints it in the name of a statistic, with some names `replaced`.

    The names of a linear model's predictors are `spaced`.
    """
    first, comma = node.children[0] if node.children else "", ", " if spaced else ","
    parts = [written(x, replaced, spaced) if hasattr(x, "data") else str(x) for x in node.children]
    if spaced and node.data in ("either", "both", "comparison", "sum", "product", "special"):
        parts[1::2] = (x if x in ("/", "%%", "%/%") else f" {x} " for x in parts[1::2])
    match node.data:
        case "number":
            return first if first.endswith("L") else label(float(first)).title().replace("E", "e")
        case "string":
            return quoted(unquoted(first))
        case "name":
            return replaced.get(unquoted(first), str(first))
        case "call":
            return f"{parts[0]}({comma.join(parts[1:])})"
        case "index":
            return f"{parts[0]}[{','.join(parts[1:])}]"
        case "member":
            return "$".join(parts)
        case "vector":
            return f"c({','.join(parts)})"
        case "group":
            return f"({parts[0]})"
        case "keyword":
            return (" = " if spaced else "=").join(parts)
        case "formula":
            return "~".join(["", *parts][-2:])
        case "function":
            return f"function({','.join(parts[:-1])}){parts[-1]}"
    return "".join("^" if part == "**" else part for part in parts)


def by_parameter(
    source: Source,
    name: Any,
    signature: inspect.Signature,
    arguments: Sequence[Node],
    spellings: Mapping[str, str] = {},
) -> dict[str, Node]:
    """Match the arguments of a call to parameters as R does: by name, by its start, then in order.

    `spellings` gives R's names for the parameters that have others here.
    """
    parameters = signature.parameters
    known = {key: key for key in parameters} | {
        k: v for k, v in spellings.items() if v in parameters
    }
    given: dict[str, Node] = {}
    named = [part.children for part in arguments if part.data == "keyword"]
    for token, value in sorted(named, key=lambda pair: parameter_name(pair[0]) not in known):
        key = parameter_name(token)
        near = {known[each] for each in known if each.startswith(key)} - given.keys()
        if key in known:
            near = {known[key]}
        if len(near) != 1:
            fault = f"has no argument '{token}'.{suggestion(key, _names(signature))}"
            fault = f"has several arguments that begin with '{token}'." if near else fault
            raise source.error(token, f"{name} {fault} {_takes(signature)}")
        if (key := near.pop()) in given:
            raise source.error(token, f"'{token}' is given twice. Remove one.")
        given[key] = value
    rest = [part for part in arguments if part.data != "keyword"]
    free = [key for key in parameters if key not in given]
    if len(rest) > len(free):
        raise source.error(name, f"{name}: too many arguments. {_takes(signature)}")
    given |= dict(zip(free, rest))
    try:
        signature.bind(**given)
    except TypeError as error:
        raise source.error(name, f"{name}: {error}. {_takes(signature)}") from None
    return given


def parameter_name(token: str) -> str:
    """Python's spelling of the name of an argument."""
    name = unquoted(token)
    return name.replace(".", "_") + "_" * keyword.iskeyword(name)


def _names(signature: inspect.Signature) -> list[str]:
    return [name.rstrip("_") for name in signature.parameters]


def _takes(signature: inspect.Signature) -> str:
    return f"It takes {listing(_names(signature), 10) or 'no arguments'}."
