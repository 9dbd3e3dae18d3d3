"""Binary terms on valued ties."""

from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.formulas.interpreter import Expression
from ergm.network.graph import Graph
from ergm.network.network import Network
from ergm.runtime.compiling import Address, Floats, isolated
from ergm.runtime.compiling.machine import keep_scalar
from ergm.statistics.arguments import frozen
from ergm.statistics.base import Change, StatefulChange, Term, call_change, called
from ergm.statistics.combining import product, zeroed
from ergm.statistics.operators import Operator, as_operand
from ergm.statistics.terms import bind
from ergm.statistics.valued import require_values
from ergm.statistics.values import NonZero, OfValues, ValueSum
from ergm.statistics.views import Filter, View
from ergm.statistics.weighting import by_value, with_form

__all__ = ["B"]


class RememberedChange(StatefulChange):
    """The change of `inner`, kept for the dyad `last`, which is weighed at several values."""

    inner: Change
    inner_function: Address
    size: int
    last: int
    kept: Floats

    def change(self, graph: Graph, i: int, j: int, out: Floats) -> None:
        if self.last != i * graph.n + j:
            room = zeroed(self.kept, self.size)
            call_change(self.inner_function, (self.inner, graph, i, j, room))
            self.last = i * graph.n + j
        for k in range(self.size):
            keep_scalar()
            out[k] += self.kept[k]

    def update(self, graph: Graph, i: int, j: int, added: int) -> None:
        if self.last != i * graph.n + j:
            self.last = -1

    def known_values(self) -> np.ndarray | None:
        return type(self.inner).known_values(self.inner)


def _remembered(term: Term) -> Term:
    def state(graph: Graph) -> RememberedChange:
        inner, size = called("inner", term.on(graph)), len(term.names)
        return RememberedChange(**inner, size=size, last=-1, kept=isolated(size, np.float64))

    return attrs.evolve(term, state=state)


@attrs.frozen
class B(Operator):
    """A binary term on ties with values.

    A dyad-independent term may also be written by itself, perhaps with ``form='nonzero'``.

    Parameters
    ----------
    statistic
        The term.
    form
        "sum" counts each tie of a dyad-independent term by its value. "nonzero" counts it once, and
        a threshold such as ``~atleast(2)`` counts those that pass it.
    inline
        Whether the form stands within the names, as in `nodematch.sum.sex`.
    """

    form: Any = attrs.field(default="sum", converter=frozen)
    inline: bool = False

    @property
    def counting(self) -> OfValues:
        """What each tie counts."""
        form = as_operand(self.form.text if isinstance(self.form, Expression) else self.form)
        if not isinstance(form := form.valued(), OfValues):
            raise InputError("form must be 'sum', 'nonzero' or a threshold such as ~atleast(2).")
        return form

    def renamed(self, name: str, network: Network) -> str:
        text = getattr(self.form, "text", self.form)
        text = text if isinstance(text, str) else self.counting.names(network)[0]
        return with_form(name, text) if self.inline else f"B({text})~{name}"

    def inner_network(self, network: Network) -> Network:
        if network.is_valued and self.counting.counts:
            return self._view(network).network
        return network.binary

    def bind(self, network: Network) -> Term:
        require_values(self, network)
        inner, counting = bind(self.statistic, self.inner_network(network)), self.counting
        inner = inner if inner.dyad_independent else _remembered(inner)
        if counting == NonZero():
            term = inner  # A binary change function sees every tie, whatever its value.
        elif counting.counts:
            term = self._view(network).term(inner)
        elif not inner.dyad_independent or np.any(inner.empty):
            raise InputError(
                f"{listing(inner.names)} is not a sum over ties, so its form must be 'nonzero' or "
                "a threshold such as ~atleast(2)."
            )
        elif counting == ValueSum():
            term = by_value(inner)
        else:
            term = product(inner, self._test(network), inner.names)
        term = attrs.evolve(term, names=inner.names, monotone=False, patterns=None)
        return self.named(term, network)

    def _test(self, network: Network) -> Term:
        test = bind(self.counting, network)
        if len(test.names) != 1 or np.any(test.empty):
            raise InputError("The form of B must have one value, and be 0 where there is no tie.")
        return test

    def _view(self, network: Network) -> View:
        test = self._test(network)
        return View(
            network,
            network.binary,
            Filter.of(test, "!=", 0.0),
            "B",
            ("B", test.identity),
            features=test.features,
            breaks=test.breaks,
        )


@attrs.frozen
class Thresholded(B):
    """A binary term of one value on the ties above a threshold, under its own `name`."""

    name: str = ""

    def renamed(self, name: str, network: Network) -> str:
        return self.name
