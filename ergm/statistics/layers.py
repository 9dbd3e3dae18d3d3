"""Terms on the layers of a network with several relations, and on their ties in one dyad."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.formulas.interpreter import Expression
from ergm.network.columns import Attribute, as_attribute
from ergm.network.network import Network
from ergm.statistics.arguments import flag, frozen, kept, needs
from ergm.statistics.base import Statistic, Term
from ergm.statistics.combining import Entries, combined
from ergm.statistics.edges import Edges
from ergm.statistics.homophily import NodeMatch
from ergm.statistics.layer_logic import (
    MAX_OPERANDS,
    Logic,
    as_layer_logic,
    layer_view,
    logical_layers,
)
from ergm.statistics.nodes import NodeFactor
from ergm.statistics.operators import Operator
from ergm.statistics.pooled import in_each
from ergm.statistics.terms import Terms, Zeros

__all__ = ["CMBL", "L", "MutualL"]

_ALL = Expression(".")


def over_layers(statistic: Statistic, logics: Sequence[Logic], network: Network) -> Term:
    """The weighted sum of a statistic over logical layers, under its own names."""
    terms = []
    for logic in logics:
        view = layer_view(logic, network)
        try:
            inner = in_each(statistic, view.network).term
        except InputError as error:
            raise InputError(
                f"In the layer {logic.text}: {error}" if logic.text else str(error)
            ) from None
        terms.append(attrs.evolve(view.term(inner), names=inner.names))
    if len(names := {term.names for term in terms}) > 1:
        raise InputError(
            f"These layers give a term different statistics, such as "
            f"{listing(sorted(set.union(*map(set, names)) - set.intersection(*map(set, names))))}. "
            "Use an L for each."
        )
    if len(terms) == 1 and logics[0].weight == 1:
        return terms[0]
    weights = np.kron([logic.weight for logic in logics], np.eye(len(terms[0].names)))
    joint = Terms([Zeros(term.names) for term in terms], network, terms)
    return combined(joint, Entries.of(weights), terms[0].names)


def text_of(given: Any) -> str:
    """Logical layers as they stand in a name."""
    if isinstance(given, tuple):
        return f"({','.join(map(text_of, given))})"
    return str(getattr(given, "text", given)).replace("`", "")


@attrs.frozen
class L(Operator, reads_layers=True, sums_networks=True):
    """A term on one layer or on a logical layer, as in ``L(~edges, ~advice & !friend)``.

    Parameters
    ----------
    statistic
        The term.
    Ls
        The layer: by name, by number in backticks, or as an expression in several. With a list
        such as ``c(~advice, ~friend)``, the term is added up, and they share a coefficient.
        A weight may stand on the left, as in ``2 ~ advice``. By default, all layers.
    """

    Ls: Any = attrs.field(default=_ALL, converter=as_layer_logic)

    def inner_network(self, network: Network) -> Network:
        return layer_view(logical_layers(self.Ls, network, "L")[0], network).network

    def renamed(self, name: str, network: Network) -> str:
        return f"L({text_of(self.Ls)})~{name}"

    def bind(self, network: Network) -> Term:
        logics = logical_layers(self.Ls, network, "L")
        return self.named(over_layers(self.statistic, logics, network), network)


@attrs.frozen
class CMBL(Statistic, called="CMBL", reads_layers=True, sums_networks=True):
    """How far ties gather in the same dyads across layers, beyond chance.

    It is the sum over dyads of log(E! (R - E)! / R!), where E of the R layers have a tie.

    Parameters
    ----------
    Ls
        Two or more layers, as for `L`. By default, all.
    """

    Ls: Any = attrs.field(default=_ALL, converter=as_layer_logic)

    def bind(self, network: Network) -> Term:
        logics = logical_layers(self.Ls, network, "CMBL")
        if not 2 <= (count := len(logics)) <= MAX_OPERANDS:
            raise InputError(f"CMBL compares from 2 to {MAX_OPERANDS} layers, and not {count}.")
        steps = [
            attrs.evolve(Logic.at_least(k, logics), weight=math.log(k / (count - k + 1)))
            for k in range(1, count + 1)
        ]
        texts = ",".join(f"~{logic.text}" for logic in logics)
        name = f"CMBL(list({texts}))" if isinstance(self.Ls, tuple) else "CMBL(~.)"
        term = over_layers(Edges(), [step for step in steps if step.weight], network)
        return attrs.evolve(term, names=[name])


@attrs.frozen
class MutualL(
    Statistic, called="mutualL", reads_layers=True, sums_networks=True, kinds=("directed",)
):
    """The number of ties in one layer that are returned in another.

    Parameters
    ----------
    same, diff, by, keep, levels
        As for `mutual`.
    Ls
        The two layers, as in ``c(~advice, ~friend)``. One stands for itself twice, so that each
        of its mutual pairs counts 2.
    """

    same: Attribute | None = attrs.field(default=None, converter=as_attribute)
    diff: bool = attrs.field(default=False, validator=[flag, needs("same", "by")])
    by: Attribute | None = attrs.field(default=None, converter=as_attribute)
    keep: Any = attrs.field(default=None, converter=frozen, validator=needs("same", "by"))
    Ls: Any = attrs.field(default=None, converter=as_layer_logic)
    levels: Any = attrs.field(default=None, converter=frozen, validator=needs("same", "by"))

    def bind(self, network: Network) -> Term:
        first, second = two_layers(self.Ls, network, "mutualL")
        levels, stem = kept(self.keep, self.levels), "mutual" + ".same" * self.diff
        if self.same is not None and self.by is not None:
            raise InputError("mutualL takes same or by, not both. Use a term for each.")
        counted: Statistic = Edges()
        if self.by is not None:
            counted, stem = NodeFactor(self.by, levels=levels), "mutual.by"
        elif self.same is not None:
            counted = NodeMatch(self.same, self.diff, levels=levels)
        term = over_layers(counted, [Logic.at_least(2, [first, second.transposed])], network)
        prefix = f"L({','.join(dict.fromkeys([first.text, second.text]))})~{stem}"
        return attrs.evolve(
            term, names=[prefix + "".join(x.partition(".")[1:]) for x in term.names]
        )


def two_layers(given: Any, network: Network, term: str) -> tuple[Logic, Logic]:
    """The layers of an argument that takes two. One stands for itself twice."""
    logics = logical_layers(given, network, term)
    if len(logics) > 2 or any(logic.weight != 1 for logic in logics):
        raise InputError(f"{term} takes one or two layers without weights, as in c(~a, ~b).")
    return logics[0], logics[-1]
