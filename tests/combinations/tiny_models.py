"""Random models that combine every feature, on networks so small that all graphs can be listed.

Statistics and constraints are defined here on stacks of adjacency matrices, without ergm.
A new feature joins the test by an entry in `SHAPES`, `TERMS` or `CONSTRAINTS`.
"""

import math
from functools import cached_property
from itertools import combinations

import attrs
import networkx as nx
import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from scipy.special import logsumexp

from ergm.constraints import FixedDyads

#: For each kind, the sizes of one network or of several that are pooled.
SHAPES = {
    "undirected": [(5,), (6,), (4, 4), (4, 5)],
    "directed": [(4,), (3, 3)],
    "two-mode": [(7,), (5, 5)],
}


def total(values):
    return values.reshape(len(values), -1).sum(axis=1)


def out(x):
    return x.sum(axis=2)


def into(x):
    return x.sum(axis=1)


def both(x):
    return x + x.transpose(0, 2, 1)


def pairs(counts):
    return total(counts * (counts - 1) / 2)


def geometric(counts, decay):
    return math.exp(decay) * (1 - (-math.expm1(-decay)) ** counts)


def triangles(x):
    return total(x * (both(x) @ both(x))) / 3


def ratio(above, below):
    return above / np.where(below > 1e-9, below, np.inf)


def degree_products(x):
    return out(both(x))[:, :, None] * out(both(x))[:, None, :]


def degree_correlation(x):
    squares, cubes = (ratio(total(out(both(x)) ** k), 2 * total(x)) for k in (2, 3))
    return ratio(ratio(total(x * degree_products(x)), total(x)) - squares**2, cubes - squares**2)


def ranges(x, values):
    low, high = (np.where(x, sign * values, -np.inf).max(axis=2) for sign in (-1, 1))
    return total((high + low).clip(0))


def variety(x, marks):
    return total(x @ marks > 0) + total(x @ (1 - marks) > 0)


def triads(x, *types):
    bits = 2 ** np.arange(9).reshape(3, 3)
    graphs = (nx.DiGraph((code & bits > 0) & ~np.eye(3, dtype=bool)) for code in range(512))
    counted = np.array([nx.triad_type(graph) in types for graph in graphs])
    trios = map(list, combinations(range(x.shape[1]), 3))
    return sum(counted[total(x[:, k][:, :, k] * bits).astype(int)] for k in trios)


def gwesp(x, decay, case):
    paths = x if case.kind == "directed" else both(x)
    return total(x * geometric(paths @ paths, decay))


# In x, an undirected edge stands once, and a two-mode edge starts in the first mode.
INDEPENDENT = {
    "edges": lambda x, c: total(x),
    "nodematch('a')": lambda x, c: total(x * c.alike),
    "nodecov('y')": lambda x, c: total(x * np.add.outer(c.y, c.y)),
    "absdiff('y')": lambda x, c: total(x * c.distances),
    "b1cov('y')": lambda x, c: out(x) @ c.y,
    "b2cov('y')": lambda x, c: into(x) @ c.y,
    "smalldiff('y', 1)": lambda x, c: total(x * (c.distances < 1)),
    "Sum(c(~edges, 0.5~absdiff(~y^2)), 's')": lambda x, c: total(
        x * (1 + np.abs(np.subtract.outer(c.y**2, c.y**2)) / 2)
    ),
    "mm(~a == 1, levels2=1)": lambda x, c: total(x * c.first_block),
    "attrcov('a', diag(2))": lambda x, c: total(x * c.alike),
}
CURVED = {
    "gwesp": gwesp,
    "gwdegree": lambda x, decay, c: total(geometric(out(both(x)), decay)),
    "gwidegree": lambda x, decay, c: total(geometric(into(x), decay)),
    "gwb1degree": lambda x, decay, c: total(geometric(out(x), decay)),
}
ONE_MODE = [
    "edges",
    "nodematch('a')",
    "nodecov('y')",
    "absdiff('y')",
    "gwesp",
    *list(INDEPENDENT)[6:],
]
UNDIRECTED = {
    "triangle": lambda x, c: triangles(x),
    "kstar(2)": lambda x, c: pairs(out(both(x))),
    "degree(1)": lambda x, c: total(out(both(x)) == 1),
    "degree(2)": lambda x, c: total(out(both(x)) == 2),
    "isolates": lambda x, c: total(out(both(x)) == 0),
    "F(~kstar(2), ~nodematch('a'))": lambda x, c: pairs(out(both(x * c.alike))),
    "F(~triangle, ~absdiff('y') <= 1)": lambda x, c: triangles(x * (c.distances <= 1)),
    "isolatededges": lambda x, c: total(x * (degree_products(x) == 1)),
    "nodecovrange('y')": lambda x, c: ranges(both(x), c.y),
    "nodefactordistinct('a')": lambda x, c: variety(both(x), c.a),
    "S(~kstar(2), ~a == 0)": lambda x, c: pairs(out(both(x * c.first_block))),
}
# These are no sums over pooled networks, so tiny_several.py computes them in each.
OF_ONE_NETWORK = {
    "tripercent": lambda x, c: 100 * ratio(triangles(x), pairs(out(both(x))) - 2 * triangles(x)),
    "degcrossprod": lambda x, c: ratio(total(x * degree_products(x)), total(x)),
    "degcor": lambda x, c: degree_correlation(x),
    "Log(~kstar(2), -1)": lambda x, c: np.log(pairs(out(both(x))).clip(1 / math.e)),
    "Prod(c(~triangle, -1~edges), 'p')": lambda x, c: ratio(triangles(x), total(x)),
    "Exp(~density)": lambda x, c: np.exp(total(x) / len(c.dyads)),
}
DIRECTED = {
    "mutual": lambda x, c: total(both(x) == 2) / 2,
    "ttriple": lambda x, c: total(x * (x @ x)),
    "istar(2)": lambda x, c: pairs(into(x)),
    "odegree(1)": lambda x, c: total(out(x) == 1),
    "F(~mutual, ~!nodematch('a'))": lambda x, c: total(both(x * ~c.alike) == 2) / 2,
    "Symmetrize(~triangle)": lambda x, c: triangles(np.triu(both(x)).clip(max=1)),
    "Symmetrize(~absdiff('y'), 'strong')": lambda x, c: total(c.distances * (both(x) == 2)) / 2,
    "simmelianties": lambda x, c: total((m := 1 * (both(x) == 2)) * (m @ m > 0)),
    "transitive": lambda x, c: triads(x, "030T", "120D", "120U", "300"),
    "intransitive": lambda x, c: triads(x, "021C", "030C", "111D", "111U", "201"),
    "nodeicovrange('y')": lambda x, c: ranges(x.transpose(0, 2, 1), c.y),
    "nodeofactordistinct('a')": lambda x, c: variety(x, c.a),
}
TWO_MODE = {
    "b1star(2)": lambda x, c: pairs(out(x)),
    "b2star(2)": lambda x, c: pairs(into(x)),
    "b2degree(1)": lambda x, c: total(into(x) == 1),
    "cycle(4)": lambda x, c: pairs(np.triu(x @ x.transpose(0, 2, 1), 1)),
    "Proj1(~atleast(2))": lambda x, c: total(np.triu(x @ x.transpose(0, 2, 1), 1) >= 2),
    "Proj2(~triangle)": lambda x, c: triangles(np.triu(x.transpose(0, 2, 1) @ x, 1).clip(max=1)),
    "b1covrange('y')": lambda x, c: ranges(x, c.y),
    "b2factordistinct('a')": lambda x, c: variety(x.transpose(0, 2, 1), c.a),
    "Sum('sum'~b1starmix(2, 'a'), 'alike')": lambda x, c: pairs(x @ c.a) + pairs(x @ (1 - c.a)),
    "Sum('sum'~b2twostar('a'), 'all')": lambda x, c: pairs(into(x)),
    "Sum('sum'~coincidence, 'met')": lambda x, c: pairs(out(x)),
}
DEFINITIONS = INDEPENDENT | UNDIRECTED | OF_ONE_NETWORK | DIRECTED | TWO_MODE
TERMS = {
    "undirected": [*ONE_MODE, "gwdegree", *UNDIRECTED, *OF_ONE_NETWORK],
    "directed": [*ONE_MODE, "gwidegree", *DIRECTED],
    "two-mode": ["edges", "b1cov('y')", "b2cov('y')", "gwb1degree", *TWO_MODE],
}


def same(values, others):
    return total(values != others) == 0


def out_degrees(x, case):
    return out(x if case.kind == "directed" else both(x))


def distributions(x, case):
    sides = [out(both(x))] if case.kind == "undirected" else [out(x), into(x)]
    return np.hstack([np.sort(degrees) for degrees in sides])


# Which graphs x obey each, where g is a graph that does.
CONSTRAINTS = {
    "edges": lambda x, g, c: total(x) == total(g),
    "degrees": lambda x, g, c: (
        same(out_degrees(x, c), out_degrees(g, c)) & same(out(both(x)), out(both(g)))
    ),
    "odegrees": lambda x, g, c: same(out(x), out(g)),
    "b1degrees": lambda x, g, c: same(out(x), out(g)),
    "bd(maxout=2)": lambda x, g, c: out_degrees(x, c).max(axis=1) <= 2,
    "bd(minout=1)": lambda x, g, c: out_degrees(x, c).min(axis=1) >= 1,
    "blocks('a', levels2=1)": lambda x, g, c: same(x * c.first_block, g * c.first_block),
    "fixed dyads": lambda x, g, c: same(x * c.fixed, g * c.fixed),
    "Dyads(vary=~absdiff('y'))": lambda x, g, c: same(
        x * (c.distances == 0), g * (c.distances == 0)
    ),
    "egocentric(~y == 0)": lambda x, g, c: same(x * (own := np.outer(c.y, c.y) == 0), g * own),
    "bd('a', maxout=1)": lambda x, g, c: (
        np.maximum(*((x if c.kind == "directed" else both(x)) @ a for a in (c.a, 1 - c.a))).max(
            axis=1
        )
        <= 1
    ),
    "degreedist": lambda x, g, c: same(distributions(x, c), distributions(g, c)),
}
FIXING_DYADS = {
    "blocks('a', levels2=1)",
    "fixed dyads",
    "Dyads(vary=~absdiff('y'))",
    "egocentric(~y == 0)",
}
# These are refused beside some of the others.
ALONE = "bd('a', maxout=1)", "degreedist"
ONLY_ON = {
    "odegrees": ["directed"],
    "b1degrees": ["two-mode"],
    "blocks('a', levels2=1)": ["undirected", "directed"],
}


@attrs.frozen
class Term:
    """A term with the coefficient from which the network is drawn."""

    name: str
    coefficient: float
    offset: bool = False
    decay: float | None = None
    curved: bool = False

    @property
    def text(self):
        fixed = f"({self.decay}, fixed={not self.curved})" if self.name in CURVED else ""
        return f"offset({self.name}{fixed})" if self.offset else self.name + fixed


@attrs.frozen(slots=False)
class Case:
    """A model, and a network drawn from it with some dyads unobserved."""

    kind: str
    sizes: tuple[int, ...]
    terms: tuple[Term, ...]
    rules: tuple[str, ...]
    unobserved: int
    seed: int

    def __attrs_post_init__(self):
        rng, n = np.random.default_rng(self.seed), sum(self.sizes)
        groups = np.repeat(np.arange(len(self.sizes)), self.sizes)
        modes = np.concatenate([np.arange(size) >= size // 2 for size in self.sizes])
        a, y = rng.permutation(n) % 2, rng.integers(0, 5, n) / 2
        possible = {
            "undirected": np.triu(np.ones((n, n), bool), 1),
            "directed": ~np.eye(n, dtype=bool),
            "two-mode": np.outer(~modes, modes),
        }[self.kind]
        dyads = np.argwhere(possible & np.equal.outer(groups, groups))
        fixed, missing = np.zeros((2, n, n), bool)
        fixed[tuple(rng.permutation(dyads)[: len(dyads) // 3].T)] = True
        missing[tuple(rng.permutation(dyads)[: self.unobserved].T)] = True
        vars(self).update(
            rng=rng,
            groups=groups,
            modes=modes,
            a=a,
            y=y,
            dyads=dyads,
            fixed=fixed,
            missing=missing,
            alike=np.equal.outer(a, a),
            distances=np.abs(np.subtract.outer(y, y)),
            first_block=np.outer(a == 0, a == 0),
        )

    @cached_property
    def graphs(self):
        """Every graph that obeys the constraints, in the order of their `codes`."""
        count, n = len(self.dyads), len(self.a)
        x = np.zeros((2**count, n, n), np.float32)
        x[:, *self.dyads.T] = np.arange(2**count)[:, None] >> np.arange(count) & 1
        # An unobserved dyad that a constraint fixes is taken for absent.
        anchors = total(x * self.missing) == 0
        for rule in self.rules:
            anchors &= self.obeys(rule, x, x)
        anchor = x[self.rng.choice(np.flatnonzero(anchors), 1)] if anchors.any() else x[:1]
        for rule in self.rules:
            x = x[self.obeys(rule, x, anchor)] if len(x) else x
        return x.astype(float)

    def obeys(self, rule, x, anchor):
        return CONSTRAINTS[rule](x, anchor, self)

    def codes(self, graphs):
        """A number for each adjacency matrix."""
        return graphs[:, *self.dyads.T] @ 2.0 ** np.arange(len(self.dyads))

    @cached_property
    def truth(self):
        """The coefficients, with a decay after each curved term's."""
        return np.array([v for t in self.terms for v in [t.coefficient, t.decay][: 1 + t.curved]])

    @cached_property
    def free(self):
        """Which coefficients a fit estimates."""
        return np.array([not t.offset for t in self.terms for _ in range(1 + t.curved)])

    @cached_property
    def _fixed_columns(self):
        return [None if t.curved else self._column(t, t.decay) for t in self.terms]

    def _column(self, term, decay):
        if term.name in CURVED:
            return CURVED[term.name](self.graphs, decay, self)
        return 1.0 * DEFINITIONS[term.name](self.graphs, self)

    def is_independent(self, term):
        return term.name in INDEPENDENT

    def weigh(self, coefficients):
        """The statistics and the log weight of each graph."""
        values, columns, weights = iter(coefficients), [], []
        for term, column in zip(self.terms, self._fixed_columns):
            weights.append(next(values))
            columns.append(self._column(term, next(values)) if term.curved else column)
        statistics, weights = np.column_stack(columns), np.array(weights)
        log_weights = statistics @ np.where(np.isinf(weights), 0, weights)
        independent = np.array([self.is_independent(term) for term in self.terms])
        for tier in independent, ~independent:
            sums = statistics @ (np.sign(weights) * (np.isinf(weights) & tier))
            log_weights[sums < sums[np.isfinite(log_weights)].max() - 1e-9] = -np.inf
        return statistics, log_weights

    def probabilities(self, coefficients):
        """The probability of each graph."""
        log_weights = self.weigh(coefficients)[1]
        return np.exp(log_weights - logsumexp(log_weights))

    @cached_property
    def observed(self):
        """The adjacency matrix of the network."""
        return self.rng.choice(self.graphs, p=self.probabilities(self.truth))

    @cached_property
    def matching(self):
        """Which graphs agree with the network on the observed dyads."""
        return same(self.graphs * ~self.missing, self.observed * ~self.missing)

    def log_likelihood(self, coefficients):
        """The log of the probability of the observed dyads."""
        log_weights = self.weigh(coefficients)[1]
        return logsumexp(log_weights[self.matching]) - logsumexp(log_weights)

    @property
    def formula(self):
        return " + ".join(term.text for term in self.terms)

    @property
    def constraints(self):
        fixed = FixedDyads(np.argwhere(self.fixed).tolist())
        return [fixed if rule == "fixed dyads" else rule for rule in self.rules]

    @property
    def networks(self):
        """The NetworkX graphs."""
        graph = nx.DiGraph() if self.kind == "directed" else nx.Graph()
        for node, (a, y, mode) in enumerate(zip(self.a, self.y, self.modes)):
            extra = {"bipartite": int(mode)} if self.kind == "two-mode" else {}
            graph.add_node(node, a=int(a), y=float(y), **extra)
        graph.add_edges_from(np.argwhere(self.observed).tolist())
        graph.add_edges_from(np.argwhere(self.missing).tolist(), missing=True)
        networks = [graph.copy() for _ in self.sizes]
        for group, network in enumerate(networks):
            network.remove_nodes_from(np.flatnonzero(self.groups != group).tolist())
        return networks


@st.composite
def terms(draw, name, infinity):
    coefficient = draw(st.integers(-4, 4)) / (8 if "cov" in name or "star" in name else 4)
    coefficient /= 10 if name in ("tripercent", "degcrossprod") else 1
    role = draw(st.sampled_from(["free", "free", "free", "free", "offset", "infinite"]))
    if role == "infinite" and name != "edges":
        coefficient = infinity
    decay = draw(st.sampled_from([0.25, 0.75])) if name in CURVED else None
    curved = name in CURVED and role == "free" and draw(st.booleans())
    return Term(name, coefficient, role != "free", decay, curved)


@st.composite
def cases(draw):
    """Any combination that the manual allows."""
    kind = draw(st.sampled_from(list(SHAPES)))
    sizes = draw(st.sampled_from(SHAPES[kind]))
    unobserved = draw(st.sampled_from([0, 0, 1, 3]))
    allowed = [rule for rule in CONSTRAINTS if kind in ONLY_ON.get(rule, SHAPES)]
    if unobserved:
        allowed = [rule for rule in allowed if rule in FIXING_DYADS | {"bd(maxout=2)", ALONE[0]}]
    if len(sizes) > 1:
        allowed = [rule for rule in allowed if rule not in ("edges", "fixed dyads", "degreedist")]
    rules = draw(st.lists(st.sampled_from(allowed), max_size=2, unique=True))
    rules = [rule for rule in rules if rule in ALONE][:1] or rules
    usable = [name for name in TERMS[kind][1:] if len(sizes) == 1 or name not in OF_ONE_NETWORK]
    names = draw(st.lists(st.sampled_from(usable), min_size=1, max_size=3, unique=True))
    names = ["edges"] * (
        not any(rule.endswith(("edges", "degrees", "dist")) for rule in rules)
    ) + names
    infinity = draw(st.sampled_from([-math.inf, -math.inf, math.inf]))
    chosen = tuple(draw(terms(name, infinity)) for name in names)
    case = Case(kind, sizes, chosen, tuple(rules), unobserved, draw(st.integers(0, 10**6)))
    assume(len(case.graphs))
    return case
