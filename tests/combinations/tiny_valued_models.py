"""Random valued models on a few free dyads, and what ergm must get right about them.

Every value of every free dyad is listed: counts up to where their weight has died away, and real
numbers on a fine grid.
"""

import warnings
from functools import cached_property
from itertools import product

import attrs
import networkx as nx
import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import logsumexp
from valued_brute_force import TERMS, Nodes, log_reference, statistics

import ergm

DRAWS, LEVEL = 2000, 1e-7
#: For each reference, its values and how many dyads can be free.
GRIDS = {
    "Binomial(2)": (np.arange(3.0), 8),
    "Binomial(3)": (np.arange(4.0), 7),
    "DiscUnif(-1, 2)": (np.arange(-1.0, 3), 7),
    "DiscUnif(1, 3)": (np.arange(1.0, 4), 8),
    "Poisson": (np.arange(17.0), 4),
    "Geometric": (np.arange(42.0), 3),
    "Unif(0, 3)": ((np.arange(42) + 0.5) / 14, 3),
    "StdNormal": ((np.arange(-24, 24) + 0.5) / 4, 3),
}
CONTINUOUS = "Unif(0, 3)", "StdNormal"
POOLED = "sum", "nonzero", "atleast(2)", "mutual", "transitiveweights", "B(~triangle, 'nonzero')"
# With a positive coefficient, these would outgrow an unbounded reference.
STEEP = "pow=2", "product", "Exp", "CMP"
NO_LAW = "nodecovar", "nodeocovar(center=TRUE)", "mutual('product')"


@attrs.frozen(slots=False)
class ValuedCase:
    kind: str
    reference: str
    terms: tuple[str, ...]
    seed: int
    #: The coefficient of the last term, if it is an offset.
    offset: float | None = None
    unobserved: int = 0
    pooled: bool = False

    @cached_property
    def rng(self):
        return np.random.default_rng(self.seed)

    @cached_property
    def nodes(self):
        return Nodes.random(
            self.kind, 6 if self.pooled else 4 + (self.kind == "two-mode"), self.rng
        )

    @cached_property
    def possible(self):
        half = np.arange(self.nodes.n) < 3
        return self.nodes.dyads & ((half[:, None] == half) | (not self.pooled))

    @cached_property
    def free(self):
        dyads = self.rng.permutation(np.argwhere(self.possible))
        return tuple(dyads[: GRIDS[self.reference][1]].T)

    @cached_property
    def graphs(self):
        grid = GRIDS[self.reference][0]
        rest = self.rng.choice(grid[np.abs(grid) <= 3], self.possible.shape) * self.possible
        values = np.array([*product(grid, repeat=len(self.free[0]))])
        graphs = np.repeat(rest[None], len(values), axis=0)
        graphs[:, *self.free] = values
        return self.nodes.completed(graphs)

    @cached_property
    def statistics(self):
        return statistics(self.terms, self.nodes, self.graphs)

    @cached_property
    def truth(self):
        truth = self.rng.uniform(-0.4, 0.4, len(self.terms))
        if self.reference in ("Poisson", "Geometric", "StdNormal"):
            steep = [any(word in term for word in STEEP) for term in self.terms]
            truth = np.where(steep, -np.abs(truth), truth) / 3
            truth[0] = -1.2 if self.reference == "Geometric" else truth[0]
        truth[-1] = truth[-1] if self.offset is None else self.offset
        return truth

    @cached_property
    def log_measure(self):
        """Over the free dyads, with the width of a cell of the grid."""
        grid = GRIDS[self.reference][0]
        logs = log_reference(self.reference, self.graphs[:, *self.free]) + np.log(grid[1] - grid[0])
        return logs.sum(axis=1)

    def log_weights(self, coefficients):
        infinite = np.isinf(coefficients)
        pull = self.statistics @ (np.sign(coefficients) * infinite)
        logs = self.statistics @ np.where(infinite, 0, coefficients) + self.log_measure
        return np.where(pull > pull.max() - 1e-9, logs, -np.inf)

    def probabilities(self, coefficients):
        logs = self.log_weights(coefficients)
        return np.exp(logs - logsumexp(logs))

    @cached_property
    def observed(self):
        """The place of the data among the graphs."""
        law = self.probabilities(self.truth)
        return np.random.default_rng(self.seed).choice(len(law), p=law)

    def log_likelihood(self, coefficients):
        values, logs = self.graphs[:, *self.free], self.log_weights(coefficients)
        matching = (values == values[self.observed])[:, self.unobserved :].all(axis=1)
        grid = GRIDS[self.reference][0]
        cells = (values.shape[1] - self.unobserved) * np.log(grid[1] - grid[0])
        return logsumexp(logs[matching]) - logsumexp(logs) - cells

    @property
    def formula(self):
        *others, last = self.terms
        return " + ".join([*others, last if self.offset is None else f"offset({last})"])

    def arguments(self, for_fit):
        """The data and the options. For a fit, pooled networks are apart and dyads are missing."""
        graph, pairs = (
            self.nodes.graph(self.graphs[self.observed]),
            np.transpose(self.free).tolist(),
        )
        options = {"response": "v", "reference": self.reference}
        if for_fit:
            graph.add_edges_from(pairs[: self.unobserved], missing=True)
        if for_fit and self.pooled:
            graph = [nx.subgraph(graph, nodes).copy() for nodes in (range(3), range(3, 6))]
            pairs = [((u // 3, u), (v // 3, v)) for u, v in pairs]
        return graph, options | {"constraints": [ergm.constraints.FreeDyads(pairs)]}


@st.composite
def valued_cases(draw):
    kind = draw(st.sampled_from(["undirected", "directed", "two-mode"]))
    reference = draw(st.sampled_from(list(GRIDS)))
    grid, pooled = GRIDS[reference][0], kind != "two-mode" and draw(st.integers(0, 4)) == 0
    names = [
        name
        for name, (kinds, signed, _) in TERMS.items()
        if kind in kinds and (signed or grid[0] >= 0) and name != "sum"
        if name in POOLED or not pooled
        if name not in NO_LAW or reference not in ("Poisson", "Geometric")
        if "nonzero" not in name or 0 in grid
    ]
    terms = "sum", *draw(st.lists(st.sampled_from(names), min_size=1, max_size=2, unique=True))
    offsets = [None, None, None, -0.3]
    offsets += [-np.inf] * (terms[-1][:2] in ("B(", "at") and reference not in CONTINUOUS)
    seed, offset = draw(st.integers(0, 10**6)), draw(st.sampled_from(offsets))
    if offset and terms[-1] in NO_LAW:
        offset = None
    return ValuedCase(
        kind, reference, terms, seed, offset, draw(st.sampled_from([0, 0, 1])), pooled
    )


def slack_of(case):
    """How far a sum over the grid may be from the integral."""
    return 0.01 if case.reference in CONTINUOUS else 1e-4


def valued_model_of(case):
    graph, options = case.arguments(for_fit=False)
    return ergm.GeneralModel(graph, case.formula, case.truth, **options)


def valued_p_value(case, draws, coefficients):
    """How well the draws follow the law: each dyad's values, and each statistic's mean."""
    matrices = np.array([draws.to_sparse(k).toarray() for k in range(len(draws))], float)
    found = statistics(case.terms, case.nodes, matrices)
    np.testing.assert_allclose(draws.statistics, found, atol=1e-7)
    fixed = np.ones_like(case.possible)
    fixed[case.free] = False
    assert ((matrices == case.graphs[0]) | ~(fixed & case.nodes.dyads)).all(), "fixed dyads"
    law, grid, values = case.probabilities(coefficients), GRIDS[case.reference][0], []
    for exact, drawn in zip(case.graphs[:, *case.free].T, matrices[:, *case.free].T):
        for cut in (grid[1:] + grid[:-1]) / 2:
            share, count = min(law @ (exact < cut), 1), round(len(draws) / 1.3)
            below = (drawn < cut).mean() * count
            tails = (
                stats.binom.cdf(np.ceil(below), count, share),
                stats.binom.sf(below - 1, count, share),
            )
            values.append(
                1.0 if min(share, 1 - share) < 1e-9 > abs(below / count - share) else min(tails)
            )
    for exact, drawn in zip(case.statistics.T, found.T):
        spread = np.sqrt(law @ (exact - law @ exact) ** 2 / len(draws))
        rare = np.ptp(drawn) + np.ptp(exact[law > 1e-6])
        gap = abs(drawn.mean() - law @ exact) - 3 * rare / len(draws) - slack_of(case)
        values.append(2 * stats.norm.sf(gap / (1.2 * spread + 1e-9)))
    return min(values)


def compare_valued_draws(case):
    """Draws and log Z at the true coefficients."""
    model, options = valued_model_of(case), {"rng": case.seed, "workers": 1, "progress": False}
    sampler = ergm.Metropolis(scan=case.seed % 4 == 1) if case.seed % 2 else None
    draws = ergm.sample(model, DRAWS, sampler=sampler, **options)
    assert valued_p_value(case, draws, case.truth) > LEVEL
    fixed = case.possible * log_reference(case.reference, case.graphs[0])
    exact = logsumexp(case.log_weights(case.truth)) + fixed.sum() - fixed[case.free].sum()
    found = ergm.log_partition(model, **options)
    assert found.value == pytest.approx(exact, abs=6 * found.se + slack_of(case)), "log Z"
    return "drawn"


def compare_valued_fit(case):
    """An estimate must have about the highest likelihood, and only a weak one may be refused."""
    free = np.arange(len(case.terms) - (case.offset is not None))

    def loss(values):
        return -case.log_likelihood(np.append(values, case.truth[len(free) :]))

    best = optimize.minimize(loss, case.truth[free], bounds=[(-60, 60)] * len(free), tol=1e-12)
    steps, top = 1e-3 * np.eye(len(free)), np.append(best.x, case.truth[len(free) :])
    curvature = [
        [sum(s * t * loss(best.x + s * a + t * b) for s in (1, -1) for t in (1, -1)) for a in steps]
        for b in steps
    ]
    # The list of graphs holds only while next to no weight lies at its end.
    ends = np.abs(case.graphs[:, *case.free]).max(axis=1) == np.abs(GRIDS[case.reference][0]).max()
    is_open = case.reference in ("Poisson", "Geometric", "StdNormal")
    listed = not is_open or case.probabilities(top) @ ends < 1e-6
    is_clear = np.linalg.eigvalsh(curvature).min() / 4e-6 > 0.1 and np.abs(best.x).max() < 5
    graph, options = case.arguments(for_fit=True)
    options |= {"offsets": None if case.offset is None else [case.offset], "rng": case.seed}
    try:
        with warnings.catch_warnings(action="ignore", category=ergm.ErgmWarning):
            fit = ergm.fit(graph, case.formula, workers=1, progress=False, **options)
    except (ergm.NoEstimateError, ergm.ConvergenceError) as error:
        assert not (is_clear and listed) or "no law" in str(error), "an estimate exists"
        return "refused"
    if not (is_clear and listed):
        return "weak estimate"
    errors = np.sqrt(np.diag(np.linalg.inv(np.array(curvature) / 4e-6)))
    assert (np.abs(fit.coefficients.to_numpy()[free] - best.x) < 0.3 * errors).all(), "estimate"
    np.testing.assert_allclose(fit.standard_errors.to_numpy()[free], errors, rtol=0.35)
    slack = 5 * fit.log_likelihood_se + 0.02 + 3 * slack_of(case)
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=slack), "log-likelihood"
    return "estimate"
