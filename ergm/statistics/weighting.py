"""Dyad-independent terms on valued ties: each tie counts by its value."""

import re

import attrs
import numpy as np

from ergm.errors import InputError
from ergm.network.graph import Graph
from ergm.runtime.compiling import Address, Floats
from ergm.runtime.compiling.machine import keep_scalar
from ergm.statistics.base import Change, Term, call_change, called


class ByValueChange(Change):
    """The change of `inner`, times the value of the tie."""

    inner: Change
    inner_function: Address
    size: int

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        call_change(self.inner_function, (self.inner, graph, i, j, out))
        for k in range(self.size):
            keep_scalar()
            out[k] *= graph.tie


def by_value(term: Term) -> Term:
    """A binary term in which each tie counts by its value. It keeps its names."""
    if not term.dyad_independent or np.any(term.empty):
        raise InputError(
            f"{term.names[0]} is a term of binary ties. On valued ones, say which count: put it in "
            "B(~..., 'nonzero'), or in B(~..., ~atleast(2)) for those of a threshold."
        )
    change = ByValueChange(**called("inner", term.change), size=len(term.names))
    return attrs.evolve(term, change=change, monotone=False, patterns=None)


def with_form(name: str, form: str) -> str:
    """What statnet calls a value of a binary term under this form, as in `nodematch.sum.sex`."""
    if form == "sum" and name.startswith("mix."):
        return name
    return re.sub(r"^(b[12])?[A-Za-z]+", rf"\g<0>.{form}", name)
