"""Valued statistics as their definitions have them, on arrays (graphs, n, n) of values."""

import attrs
import networkx as nx
import numpy as np
from scipy.special import gammaln


@attrs.frozen(eq=False)
class Nodes:
    """Nodes with a category `a` and a number `y`, and which entries of a matrix are dyads."""

    kind: str
    a: np.ndarray
    y: np.ndarray
    modes: np.ndarray | None = None

    @classmethod
    def random(cls, kind, n, rng):
        modes = np.arange(n) % 2 if kind == "two-mode" else None
        return cls(kind, np.arange(n) // 2 % 2, rng.integers(-2, 4, n) / 2, modes)

    @property
    def n(self):
        return len(self.a)

    @property
    def dyads(self):
        if self.modes is not None:
            return self.modes[:, None] < self.modes
        return (
            ~np.eye(self.n, dtype=bool) if self.kind == "directed" else np.tri(self.n, k=-1).T > 0
        )

    def completed(self, x):
        """The matrices with each undirected value on both sides."""
        return x if self.kind == "directed" else x + x.swapaxes(-1, -2)

    def graph(self, x):
        graph = nx.DiGraph() if self.kind == "directed" else nx.Graph()
        for node in range(self.n):
            mode = {} if self.modes is None else {"bipartite": int(self.modes[node])}
            graph.add_node(node, a=int(self.a[node]), y=float(self.y[node]), **mode)
        graph.add_edges_from(
            (i, j, {"v": x[i, j]}) for i, j in np.argwhere(x * self.dyads).tolist()
        )
        return graph

    def total(self, x):
        return (x * self.dyads).sum(axis=(-1, -2))


def geomean(a, b):
    return np.sqrt(a * b)


def weights(path, combine, affect, cyclical=False):
    def value(g, x):
        strength = combine(path(x[..., :, :, None], x[..., None, :, :]), axis=-2)
        return g.total(affect(x, strength.swapaxes(-1, -2) if cyclical else strength))

    return value


def mutual(form):
    return lambda g, x: g.total(form(x, x.swapaxes(-1, -2))) / 2


def covariance(axis, center=False, transform=lambda x: x):
    def value(g, x):
        x = transform(x)
        x = x - center * (g.total(x) / g.dyads.sum())[..., None, None] * (1 - np.eye(g.n))
        pairs = (x.sum(axis=axis) ** 2 - (x**2).sum(axis=axis)).sum(axis=-1)
        return pairs / (g.n - 2) / (1 if g.kind == "directed" else 2)

    return value


def triangles(x):
    x = 1.0 * x
    return np.einsum("...ij,...jk,...ki->...", x, x, x) / 6


def gwesp(g, x, decay):
    x = 1.0 * x
    return g.total(x * np.exp(decay) * (1 - (1 - np.exp(-decay)) ** (x @ x)))


def symmetric(rule, x):
    return rule(x, x.swapaxes(-1, -2))


def same(g):
    return g.a[:, None] == g.a


ALL, ONE_MODE = ("undirected", "directed", "two-mode"), ("undirected", "directed")
UNDIRECTED, DIRECTED = ("undirected",), ("directed",)

#: For each term: its kinds of network, whether it allows negative values, and its definition.
TERMS = {
    "sum": (ALL, True, lambda g, x: g.total(x)),
    "sum(pow=2)": (ALL, True, lambda g, x: g.total(x**2)),
    "sum(pow=0.5)": (ALL, False, lambda g, x: g.total(x**0.5)),
    "nonzero": (ALL, True, lambda g, x: g.total(x != 0)),
    "atleast(2)": (ALL, True, lambda g, x: g.total(x >= 2)),
    "greaterthan(0.5)": (ALL, True, lambda g, x: g.total(x > 0.5)),
    "CMP": (ALL, False, lambda g, x: g.total(gammaln(x + 1))),
    "nodematch('a')": (ALL, True, lambda g, x: g.total(x * same(g))),
    "nodecov('y')": (ONE_MODE, True, lambda g, x: g.total(x * (g.y[:, None] + g.y))),
    "absdiff('y', form='nonzero')": (
        ALL,
        True,
        lambda g, x: g.total((x != 0) * abs(g.y[:, None] - g.y)),
    ),
    "B(~nodematch('a'), ~atleast(2))": (ALL, True, lambda g, x: g.total((x >= 2) * same(g))),
    "B(~nodematch('a'), ~sum(pow=2))": (ALL, True, lambda g, x: g.total(x**2 * same(g))),
    "mutual": (DIRECTED, True, mutual(np.minimum)),
    "mutual('nabsdiff')": (DIRECTED, True, mutual(lambda a, b: -abs(a - b))),
    "mutual('product')": (DIRECTED, True, mutual(np.multiply)),
    "mutual('geometric')": (DIRECTED, False, mutual(geomean)),
    "mutual('threshold', threshold=1)": (DIRECTED, True, mutual(lambda a, b: (a > 1) & (b > 1))),
    "transitiveweights": (ONE_MODE, False, weights(np.minimum, np.max, np.minimum)),
    "transitiveweights('min', 'sum', 'geomean')": (
        ONE_MODE,
        False,
        weights(np.minimum, np.sum, geomean),
    ),
    "transitiveweights('geomean', 'max', 'min')": (
        ONE_MODE,
        False,
        weights(geomean, np.max, np.minimum),
    ),
    "cyclicalweights": (ONE_MODE, False, weights(np.minimum, np.max, np.minimum, True)),
    "cyclicalweights('geomean', 'sum', 'min')": (
        ONE_MODE,
        False,
        weights(geomean, np.sum, np.minimum, True),
    ),
    "cyclicalties(threshold=1)": (
        ONE_MODE,
        True,
        lambda g, x: weights(np.minimum, np.max, np.minimum, True)(g, x > 1),
    ),
    "nodecovar": (("undirected", "two-mode"), True, covariance(-1)),
    "nodecovar(center=TRUE, transform='sqrt')": (UNDIRECTED, False, covariance(-1, True, np.sqrt)),
    "nodeocovar(center=TRUE)": (DIRECTED, True, covariance(-1, True)),
    "nodeicovar(transform='sqrt')": (DIRECTED, False, covariance(-2, False, np.sqrt)),
    "B(~triangle, 'nonzero')": (UNDIRECTED, True, lambda g, x: triangles(x != 0)),
    "B(~gwesp(0.5, fixed=TRUE), ~atleast(2))": (
        ONE_MODE,
        True,
        lambda g, x: gwesp(g, x >= 2, 0.5),
    ),
    "B(~isolates, ~greaterthan(1))": (
        ALL,
        True,
        lambda g, x: (~symmetric(np.logical_or, x > 1).any(axis=-1)).sum(axis=-1),
    ),
    "F(~transitiveweights, ~absdiff('y') < 2)": (
        ONE_MODE,
        False,
        lambda g, x: weights(np.minimum, np.max, np.minimum)(g, x * (abs(g.y[:, None] - g.y) < 2)),
    ),
    "B(~F(~triangle, ~absdiff('y') < 2), 'nonzero')": (
        UNDIRECTED,
        True,
        lambda g, x: triangles((x != 0) * (abs(g.y[:, None] - g.y) < 2)),
    ),
    "S(~sum(pow=2), ~a == 0)": (ONE_MODE, True, lambda g, x: g.total(x**2 * same(g) * (g.a == 0))),
    "Symmetrize(~sum(pow=2), 'max')": (
        DIRECTED,
        True,
        lambda g, x: g.total(symmetric(np.maximum, x) ** 2) / 2,
    ),
    "Symmetrize(~transitiveweights, 'min')": (
        DIRECTED,
        False,
        lambda g, x: weights(np.minimum, np.max, np.minimum)(g, symmetric(np.minimum, x)) / 2,
    ),
    "Sum(list(~atleast(2), 0.5~sum), 'mixed')": (
        ALL,
        True,
        lambda g, x: g.total((x >= 2) + x / 2),
    ),
    "Exp(~Sum(0.1~sum, 'tenth'))": (ALL, True, lambda g, x: np.exp(g.total(x) / 10)),
}


def statistics(terms, nodes, x):
    return np.stack([TERMS[term][2](nodes, x) for term in terms], axis=-1).astype(float)


def log_reference(reference, x):
    """log h of each value."""
    if reference == "Poisson":
        return -gammaln(x + 1)
    if reference.startswith("Binomial"):
        trials = int(reference[9:-1])
        return gammaln(trials + 1) - gammaln(x + 1) - gammaln(trials - x + 1)
    return -(x**2) / 2 if reference == "StdNormal" else 0 * x
