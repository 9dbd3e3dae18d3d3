"""As `tiny_models`, for several networks under `N` and for several layers.

Both are blocks of one adjacency matrix, with the layers of a network side by side.
"""

import math
from functools import cached_property
from itertools import pairwise
from types import SimpleNamespace

import attrs
import networkx as nx
import numpy as np
from comparisons import LISTING
from hypothesis import assume
from hypothesis import strategies as st
from scipy.special import gammaln
from tiny_models import (
    CONSTRAINTS,
    CURVED,
    DEFINITIONS,
    FIXING_DYADS,
    INDEPENDENT,
    ONLY_ON,
    TERMS,
    Case,
    Term,
    both,
    geometric,
    terms,
    total,
)

import ergm

#: For each kind: the sizes of the networks, and the number of layers of each.
SHAPES = {
    "undirected": [((3, 4, 4), 1), ((3, 5), 1), ((4,), 2), ((3,), 3), ((3, 3), 2)],
    "directed": [((3, 3), 1), ((2, 3, 3), 1), ((3,), 2), ((2, 2), 3)],
    "two-mode": [((4, 5, 4), 1), ((5,), 2)],
}
#: Operators around a term, with what multiplies it in a network of n nodes and number k.
BY_NETWORK = {
    "{}": lambda n, k: 1,
    "N(~{})": lambda n, k: 1,
    "N(~{}, lm=~0 + log(n))": lambda n, k: math.log(n),
    "N(~{}, lm=~0 + z)": lambda n, k: k - 0.5,
    "N(~{}, subset=~.NetworkID > 1)": lambda n, k: k > 0,
}


def back(x):
    return x.transpose(0, 2, 1)


#: Operators around a term, with the logical layers that it is summed over and their weights.
BY_LAYER = {
    "{}": lambda *layers: [(1, x) for x in layers],
    "L(~{}, ~p)": lambda p, q, *_: [(1, p)],
    "L(~{}, ~p & q)": lambda p, q, *_: [(1, p * q)],
    "L(~{}, ~p | q)": lambda p, q, *_: [(1, np.maximum(p, q))],
    "L(~{}, c(2 ~ q & !p, ~`1`))": lambda p, q, *_: [(2, q * (1 - p)), (1, p)],
    "L(~{}, ~xor(p, t(p)) & !t(q))": lambda p, q, *_: [(1, (p != back(p)) * (1 - back(q)))],
}
_TRANSPOSING = "L(~{}, ~xor(p, t(p)) & !t(q))"


def whole(x, c):
    """The matrix with an undirected tie in both of its cells."""
    return x if c.kind == "directed" else both(x)


def partners(first, second, in_order):
    """For each pair, the nodes that a two-path through both layers passes."""
    paths = first[:, :, :, None] * second[:, None, :, :]
    others = second[:, :, :, None] * first[:, None, :, :]
    return (paths if in_order else np.maximum(paths, others)).sum(axis=2)


def concordance(layers, c):
    counts, size = sum(layers), len(layers)
    return total(gammaln(counts + 1) + gammaln(size - counts + 1) - gammaln(size + 1))


def pairs_in(x, c):
    return 1 - np.eye(len(c.a)) if c.kind == "directed" else np.triu(np.ones(x.shape[1:]), 1)


BETWEEN_LAYERS = {
    "CMBL": concordance,
    "twostarL(c(~p, ~q), 'out')": lambda x, c: (
        total(whole(x[0], c).sum(axis=2) * whole(x[1], c).sum(axis=2))
        - total(whole(x[0] * x[1], c))
    ),
    "gwespL(0.5, TRUE, L.base=~q, Ls.path=c(~p, ~q))": lambda x, c: total(
        x[1] * geometric(partners(whole(x[0], c), whole(x[1], c), False), 0.5)
    ),
    "dspL(1, Ls.path=c(~p | q, ~q), L.in_order=TRUE)": lambda x, c: total(
        pairs_in(x[0], c)
        * (partners(whole(np.maximum(*x[:2]), c), whole(x[1], c), c.kind == "directed") == 1)
    ),
    "mutualL(Ls=c(~p, ~q))": lambda x, c: total(x[0] * back(x[1])),
}
# An attribute's levels or range could differ between the networks.
_ON_BLOCKS = ("attrcov", "mm(", "S(", "Sum('sum'")


@attrs.frozen
class Wrapped(Term):
    """A term within operators."""

    by_network: str = "{}"
    by_layer: str = "{}"

    @property
    def text(self):
        plain = Term(self.name, 0, False, self.decay, self.curved).text
        text = self.by_network.format(self.by_layer.format(plain))
        return f"offset({text})" if self.offset else text


@attrs.frozen(slots=False)
class SeveralCase(Case):
    """`sizes` has one entry for each layer of each network.

    Attributes
    ----------
    own_rule
        Whether the `rules` hold only in the first network, or in the layer p.
    listed
        Whether ergm may list the graphs.
    """

    layers: int = 1
    own_rule: bool = False
    listed: bool = False

    def __attrs_post_init__(self):
        super().__attrs_post_init__()
        starts = np.cumsum([0, *self.sizes])
        blocks = [slice(*ends) for ends in pairwise(starts)]
        for k, block in enumerate(blocks):
            self.a[block], self.y[block] = (
                x[blocks[k - k % self.layers]] for x in (self.a, self.y)
            )
        vars(self).update(vars(self._nodes(slice(None))), blocks=blocks, dyads=self.dyads)

    def _nodes(self, block):
        a, y = self.a[block], self.y[block]
        return SimpleNamespace(
            kind=self.kind,
            a=a,
            y=y,
            alike=np.equal.outer(a, a),
            distances=np.abs(np.subtract.outer(y, y)),
            first_block=np.outer(a == 0, a == 0),
            dyads=[pair for pair in self.dyads if pair[0] in range(len(self.a))[block]],
        )

    @property
    def unlisted(self):
        return [] if self.listed else [*LISTING, "ergm.samplers.sample"]

    def obeys(self, rule, x, anchor):
        if not self.own_rule:
            return CONSTRAINTS[rule](x, anchor, self)
        blocks = self.blocks[:: self.layers] if self.layers > 1 else self.blocks[:1]
        checks = (CONSTRAINTS[rule](x[:, k, k], anchor[:, k, k], self._nodes(k)) for k in blocks)
        return np.all(list(checks), axis=0)

    def is_independent(self, term):
        return term.name in INDEPENDENT and term.by_layer in ("{}", "L(~{}, ~p)")

    def _column(self, term, decay):
        column = np.zeros(len(self.graphs))
        for k in range(len(self.sizes) // self.layers):
            blocks = self.blocks[k * self.layers : (k + 1) * self.layers]
            layers, nodes = [self.graphs[:, x, x] for x in blocks], self._nodes(blocks[0])
            if term.name in BETWEEN_LAYERS:
                value = BETWEEN_LAYERS[term.name](layers, nodes)
            else:
                value = sum(
                    weight * CURVED[term.name](x, decay, nodes)
                    if term.name in CURVED
                    else weight * DEFINITIONS[term.name](x, nodes)
                    for weight, x in BY_LAYER[term.by_layer](*layers)
                )
            column += BY_NETWORK[term.by_network](len(nodes.a), k) * value
        return column

    @property
    def constraints(self):
        rules = list(self.rules)
        return {"p" if self.layers > 1 else 0: rules} if self.own_rule else rules

    @cached_property
    def networks(self):
        graphs = [nx.convert_node_labels_to_integers(graph) for graph in Case.networks.fget(self)]
        for k, graph in enumerate(graphs):
            graph.graph["z"] = k // self.layers - 0.5
        if self.layers == 1:
            return graphs
        return [
            ergm.Layers(dict(zip("pqr", graphs[k : k + self.layers])))
            for k in range(0, len(graphs), self.layers)
        ]


@st.composite
def cases(draw, listed=False):
    """Any combination that the manual allows."""
    kind = draw(st.sampled_from(list(SHAPES)))
    sizes, layers = draw(st.sampled_from(SHAPES[kind]))
    unobserved, own_rule = draw(st.sampled_from([0, 0, 1, 3])), draw(st.booleans())
    allowed = {rule for rule in CONSTRAINTS if kind in ONLY_ON.get(rule, SHAPES)}
    allowed -= {"edges", "fixed dyads", "degreedist", "blocks('a', levels2=1)"}
    allowed &= FIXING_DYADS | {"bd(maxout=2)"} if unobserved else allowed
    # A bound that binds nowhere would leave the log-likelihood absolute.
    allowed -= {"bd(maxout=2)"} if own_rule and sizes[0] <= 3 else set()
    rules = draw(st.lists(st.sampled_from(sorted(allowed)), max_size=1))
    usable = [name for name in TERMS[kind] if not name.startswith(_ON_BLOCKS)]
    if layers > 1 and kind != "two-mode":
        usable += [*BETWEEN_LAYERS][: None if kind == "directed" else -1] * 3
    names = draw(st.lists(st.sampled_from(usable), min_size=1, max_size=3))
    infinity, chosen = draw(st.sampled_from([-math.inf, -math.inf, math.inf])), []
    operators = [text for text in BY_LAYER if kind == "directed" or text != _TRANSPOSING]
    for name in names:
        by_network = draw(st.sampled_from(list(BY_NETWORK))) if len(sizes) > 1 else "{}"
        is_plain = layers == 1 or name in BETWEEN_LAYERS
        by_layer = "{}" if is_plain else draw(st.sampled_from(operators))
        chosen.append(Wrapped(*attrs.astuple(draw(terms(name, infinity))), by_network, by_layer))
    if own_rule or not any(rule.endswith("degrees") for rule in rules):
        chosen.insert(0, Wrapped("edges", draw(st.integers(-4, 4)) / 4))
    assume(len({term.text for term in chosen}) == len(chosen))
    blocks, seed = tuple(np.repeat(sizes, layers).tolist()), draw(st.integers(0, 10**6))
    case = SeveralCase(
        kind, blocks, tuple(chosen), tuple(rules), unobserved, seed, layers, own_rule, listed
    )
    assume(len(case.graphs))
    return case
