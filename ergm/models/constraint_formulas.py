"""Constraints as formulas write them, and the one that itself holds a formula."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.formulas.interpreter import Expression
from ergm.models.dyad_classes import DyadClasses
from ergm.network.constraints import Constraint, Observed
from ergm.network.degree_constraints import (
    BoundedDegrees,
    FixedDegreeDistribution,
    FixedDegrees,
    FixedEdgeCount,
)
from ergm.network.dyad_constraints import BlockDiagonal, Blocks, Egocentric, FixedAllBut, FixedAs
from ergm.network.network import no_edges
from ergm.network.part_constraints import ByPart
from ergm.network.space import SampleSpace
from ergm.statistics.base import Statistic
from ergm.statistics.formula import Vocabulary, parse
from ergm.statistics.operators import expand
from ergm.statistics.terms import Terms
from ergm.statistics.vocabulary import as_statistics

_MOST_CLASSES = 1000
_VALUES_PER_CHUNK = 2**20


def _as_terms(given: Any) -> tuple[Statistic, ...] | None:
    if given is None:
        return None
    return as_statistics(given.text if isinstance(given, Expression) else given)


@attrs.frozen
class Dyads(Constraint):
    """``Dyads``: fix the dyads that count in some dyad-independent terms, or let only those vary.

    With both `fix` and `vary`, a dyad may vary if either allows it.
    """

    fix: Any = attrs.field(default=None, converter=_as_terms)
    vary: Any = attrs.field(default=None, converter=_as_terms)

    def restrict(self, space: SampleSpace) -> SampleSpace:
        network, whole = space.network, SampleSpace.whole(space.network)
        if not (self.fix or self.vary):
            raise InputError("Dyads needs terms, as in Dyads(fix=~nodematch('grade')).")
        fix, vary = (expand(each or (), network) for each in (self.fix, self.vary))
        terms = Terms([*fix, *vary], network)
        if not terms.dyad_independent:
            name = terms.names[terms.independent_columns.argmin()]
            raise InputError(f"Dyads takes only dyad-independent terms, and {name} is not one.")
        split = sum(len(part.names) for part in terms.parts[: len(fix)])

        def may_vary(dyads: np.ndarray) -> np.ndarray:
            chunks = np.array_split(dyads, 1 + len(dyads) * len(terms) // _VALUES_PER_CHUNK)
            changes = (terms.change_statistics(no_edges(), chunk) != 0 for chunk in chunks)
            return np.concatenate(
                [~x[:, :split].any(axis=1) & bool(fix) | x[:, split:].any(axis=1) for x in changes]
            )

        classes = DyadClasses.of(terms, whole)
        if len(classes.sizes) > min(_MOST_CLASSES, network.n / 2):
            free = may_vary(dyads := space.free_dyads())
            return (
                space.fixing(dyads[~free]) if free.mean() > 0.5 else space.freeing_only(dyads[free])
            )
        closed = np.zeros((len(classes.sizes),) * 2, bool)
        closed[tuple(classes.pairs.T)] = ~may_vary(classes.examples())
        return space.closing(classes.codes, closed if network.directed else closed | closed.T)


def _bounded(
    attribs: Any = None,
    maxout: Any = None,
    maxin: Any = None,
    minout: Any = None,
    minin: Any = None,
) -> BoundedDegrees:
    """statnet's `bd` takes `attribs` first. A plain number there is a bound."""
    if attribs is None or isinstance(attribs, str | Expression) or np.ndim(attribs) == 2:
        return BoundedDegrees(maxout, maxin, minout, minin, attribs)
    given = [maxout, maxin, minout, minin]
    if None not in given:
        raise InputError("attribs must be a matrix with a row for each node, or an attribute.")
    given.remove(None)
    return BoundedDegrees(attribs, *given)


def _hint(
    attr: Any = None,
    pmat: Any = None,
    empirical: Any = None,
    triFocus: Any = None,
    type: Any = None,
) -> None:
    """statnet's hints only steer its proposals, which are chosen and tuned here."""


_CONSTRAINTS: Vocabulary = {
    "bd": _bounded,
    "blocks": Blocks,
    "blockdiag": BlockDiagonal,
    "Dyads": Dyads,
    "edges": FixedEdgeCount,
    **dict.fromkeys(["degrees", "nodedegrees"], lambda: FixedDegrees()),
    "odegrees": lambda: FixedDegrees("out"),
    "idegrees": lambda: FixedDegrees("in"),
    "b1degrees": lambda: FixedDegrees("b1"),
    "b2degrees": lambda: FixedDegrees("b2"),
    "degreedist": lambda: FixedDegreeDistribution(),
    "odegreedist": lambda: FixedDegreeDistribution("out"),
    "idegreedist": lambda: FixedDegreeDistribution("in"),
    "egocentric": Egocentric,
    "fixedas": FixedAs,
    "fixallbut": FixedAllBut,
    "observed": Observed,
    **dict.fromkeys([".", "sparse", "strat", "triadic", ".triadic"], _hint),
    "dyadnoise": "ties are taken as observed without error. Mark doubtful ones as missing.",
    **dict.fromkeys(
        ["hamming", "ChangeStats"], "no sampler here keeps a statistic fixed. Use it as a term."
    ),
}


def as_constraints(given: Any) -> tuple[Constraint, ...]:
    """Read None, a formula, a constraint, or a list of formulas and constraints."""
    if given is None:
        return ()
    if isinstance(given, Constraint):
        return (given,)
    if isinstance(given, str):
        return tuple(filter(None, parse(given, _CONSTRAINTS))) if given.strip("~ ") else ()
    if isinstance(given, Mapping):
        parts = tuple((key, own) for key, x in given.items() if (own := as_constraints(x)))
        return (ByPart(parts),) if parts else ()
    if isinstance(given, list | tuple):
        return tuple(constraint for item in given for constraint in as_constraints(item))
    raise InputError(
        f"{given!r} is not a constraint. Give a formula such as 'bd(maxout=3) + edges', or "
        "instances of the classes in ergm.constraints."
    )
