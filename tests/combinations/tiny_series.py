"""Random models of change on networks so small that every next wave can be listed.

Statistics are counted here from adjacency matrices, with none of ergm's code.
"""

from functools import cached_property
from itertools import combinations, pairwise, permutations, product

import attrs
import networkx as nx
import numpy as np
import pytest
from comparisons import LEVEL, by_monte_carlo, maximum
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp, softmax

import ergm

NODES = {"undirected": 5, "directed": 4, "two-mode": 6}
GROUPS = np.array([0, 0, 1, 1, 0, 1])
VIEWS = {
    "Form": np.maximum,
    "Persist": np.minimum,
    "Diss": np.minimum,
    "Cross": lambda before, now: now,
    "Change": lambda before, now: np.abs(before - now),
}


def _gwesp(x):
    return (x * np.exp(0.5) * (1 - (1 - np.exp(-0.5)) ** (x @ x))).sum(axis=(1, 2))


def _matches(x):
    return (x * np.equal.outer(GROUPS, GROUPS)[: x.shape[1], : x.shape[1]]).sum(axis=(1, 2))


#: For each kind, terms with their values on a stack of matrices.
TERMS = {
    "undirected": {
        "edges": lambda x: x.sum(axis=(1, 2)) / 2,
        "nodematch('g')": lambda x: _matches(x) / 2,
        "triangle": lambda x: (x * (x @ x)).sum(axis=(1, 2)) / 6,
        "gwesp(0.5, fixed=TRUE)": lambda x: _gwesp(x) / 2,
        "isolates": lambda x: (x.sum(axis=2) == 0).sum(axis=1),
        "meandeg": lambda x: x.sum(axis=(1, 2)) / x.shape[1],
        "Exp(~density)": lambda x: np.exp(x.sum(axis=(1, 2)) / x.shape[1] / (x.shape[1] - 1)),
    },
    "directed": {
        "edges": lambda x: x.sum(axis=(1, 2)),
        "nodematch('g')": _matches,
        "mutual": lambda x: (x * x.swapaxes(1, 2)).sum(axis=(1, 2)) / 2,
        "ttriple": lambda x: (x * (x @ x)).sum(axis=(1, 2)),
        "idegree(1)": lambda x: (x.sum(axis=1) == 1).sum(axis=1),
    },
    "two-mode": {
        "edges": lambda x: x.sum(axis=(1, 2)) / 2,
        "nodematch('g')": lambda x: _matches(x) / 2,
        "b1concurrent": lambda x: (x.sum(axis=2)[:, :3] > 1).sum(axis=1),
    },
}


@attrs.frozen
class Term:
    operator: str
    name: str
    trend: bool = False
    offset: float | None = None
    curved = False

    def __str__(self):
        text = f"{self.operator}(~{self.name}{', lm=~0 + .Time' * self.trend})"
        return text if self.offset is None else f"offset({text})"


@attrs.frozen(slots=False)
class SeriesCase:
    kind: str
    terms: tuple[Term, ...]
    seed: int
    waves: int = 3
    #: Any of "bound", "fixed", "unobserved" and "leaver".
    features: tuple[str, ...] = ()

    @property
    def formula(self):
        return " + ".join(map(str, self.terms))

    @property
    def constraints(self):
        rules = {"bound": "bd(maxout=2)", "fixed": "Dyads(fix=~nodefactor('f'):nodematch('g'))"}
        return [rule for name, rule in rules.items() if name in self.features]

    @cached_property
    def free(self):
        return np.array([term.offset is None for term in self.terms])

    @cached_property
    def truth(self):
        drawn = np.random.default_rng(self.seed).normal(0, 0.6, len(self.terms))
        scales = [0.4 if term.trend or term.name[0] == "t" else 1 for term in self.terms]
        return np.where(self.free, drawn * scales, [term.offset or 0 for term in self.terms])

    @cached_property
    def dyads(self):
        n = NODES[self.kind]
        pairs = {"undirected": combinations(range(n), 2), "directed": permutations(range(n), 2)}
        return np.array([*pairs.get(self.kind, product(range(3), range(3, n)))])

    @cached_property
    def graphs(self):
        """Every graph, in the order of the binary numbers that its dyads spell."""
        n, bits = NODES[self.kind], self._bits
        graphs = np.zeros((len(bits), n, n))
        graphs[:, *self.dyads.T] = bits
        return graphs if self.kind == "directed" else graphs + graphs.swapaxes(1, 2)

    @cached_property
    def _bits(self):
        return np.arange(2 ** len(self.dyads))[:, None] >> np.arange(len(self.dyads)) & 1

    def code(self, edges):
        tied = {(u, v) if self.kind == "directed" else (min(u, v), max(u, v)) for u, v in edges}
        return sum(1 << k for k, dyad in enumerate(self.dyads.tolist()) if tuple(dyad) in tied)

    def _agreeing(self, code, dyads):
        return (self._bits[:, dyads] == self._bits[code, dyads]).all(axis=1)

    def allowed(self, fixed_as, leaver=False):
        """Which graphs meet the constraints, and lack the last node if it has left."""
        allowed = np.ones(len(self.graphs), bool)
        if "bound" in self.features:
            allowed &= self.graphs.sum(axis=2).max(axis=1) <= 2
        if "fixed" in self.features:
            ends = GROUPS[self.dyads]
            allowed &= self._agreeing(
                fixed_as, (self.dyads == 0).any(axis=1) & (np.ptp(ends, 1) == 0)
            )
        return allowed & ~(
            leaver & self.graphs[:, -1].any(axis=1) | leaver & self.graphs[..., -1].any(axis=1)
        )

    def statistics(self, before, time, leaver=False):
        n, columns = NODES[self.kind] - leaver, []
        for term in self.terms:
            view = VIEWS[term.operator](self.graphs[before], self.graphs)[:, :n, :n]
            factor = (-1 if term.operator == "Diss" else 1) * (time if term.trend else 1)
            columns.append(factor * TERMS[self.kind][term.name](view))
        return np.transpose(columns)

    @staticmethod
    def log_weights(table, allowed, coefficients):
        infinite = np.isinf(coefficients)
        pull = np.where(allowed, table[:, infinite] @ np.sign(coefficients[infinite]), -np.inf)
        return np.where(
            pull > pull.max() - 1e-9, table[:, ~infinite] @ coefficients[~infinite], -np.inf
        )

    def law(self, before, time=1, coefficients=None, leaver=False):
        coefficients = self.truth if coefficients is None else coefficients
        table, allowed = self.statistics(before, time, leaver), self.allowed(before, leaver)
        return softmax(self.log_weights(table, allowed, coefficients))

    def _has_left(self, wave):
        return "leaver" in self.features and wave == self.waves - 1

    @cached_property
    def codes(self):
        rng = np.random.default_rng(self.seed)
        codes = [rng.choice(np.flatnonzero(self.allowed(0)))]
        for wave in range(1, self.waves):
            codes.append(
                rng.choice(
                    len(self.graphs), p=self.law(codes[-1], wave, None, self._has_left(wave))
                )
            )
        return codes

    def network(self, code, wave=0):
        graph = nx.DiGraph() if self.kind == "directed" else nx.Graph()
        for node in np.random.default_rng(wave).permutation(NODES[self.kind]).tolist():
            mode = {"bipartite": int(node >= 3)} if self.kind == "two-mode" else {}
            graph.add_node(node, g=int(GROUPS[node]), f=int(node == 0), **mode)
        graph.add_edges_from(self.dyads[self._bits[code] == 1].tolist())
        if wave and self._has_left(wave):
            graph.remove_node(NODES[self.kind] - 1)
        if wave == self.waves - 1 and "unobserved" in self.features:
            graph.add_edge(*self.dyads[1].tolist(), missing=True)
        return graph

    @cached_property
    def transitions(self):
        """For each: the statistics of all graphs, which are allowed, and which match the data."""
        found = []
        for wave, (before, now) in enumerate(pairwise(self.codes), 1):
            allowed, seen = (
                self.allowed(now, left := self._has_left(wave)),
                np.ones(len(self.dyads), bool),
            )
            seen[1] = not (wave == self.waves - 1 and "unobserved" in self.features)
            found.append((self.statistics(before, wave, left), allowed, self._agreeing(now, seen)))
        return found

    def log_likelihood(self, coefficients):
        total = 0.0
        for table, allowed, matching in self.transitions:
            logs = self.log_weights(table, allowed, coefficients)
            total += logsumexp(logs[matching]) - logsumexp(logs)
        return total


@st.composite
def series_cases(draw):
    kind = draw(st.sampled_from(list(NODES)))
    pairs = st.tuples(st.sampled_from(list(VIEWS)), st.sampled_from(list(TERMS[kind])))
    terms = [
        Term(*x, draw(st.integers(0, 4)) == 4)
        for x in draw(st.lists(pairs, min_size=1, max_size=3, unique=True))
    ]
    offsets = [
        None,
        None,
        None,
        Term("Persist", "edges", offset=0.7),
        Term("Form", "nodematch('g')", offset=-np.inf),
    ]
    offsets += [Term("Persist", "edges", offset=-np.inf)]
    offsets += [
        Term("Form", "triangle", offset=-np.inf),
        Term("Change", "isolates", offset=-np.inf),
    ] * (kind == "undirected")
    terms += filter(None, [draw(st.sampled_from(offsets))])
    features = draw(
        st.sets(st.sampled_from(["bound", "fixed", "unobserved", "leaver"]), max_size=2)
    )
    # A bound ties dyads together, and a fixed dyad cannot be unobserved.
    features -= {"unobserved"} if "fixed" in features else set()
    return SeriesCase(
        kind,
        tuple(terms),
        draw(st.integers(0, 10**6)),
        draw(st.integers(2, 6)),
        tuple(sorted(features)),
    )


def wave_p_value(codes, law):
    """How well some graphs follow a law."""
    if not law[codes].all():
        return 0.0
    order = np.argsort(law, kind="stable")
    cells = np.unique(np.cumsum(len(codes) * law[order]) // 20, return_inverse=True)[1].clip(1) - 1
    counts = np.bincount(cells, np.bincount(codes, minlength=len(law))[order])
    expected = np.bincount(cells, len(codes) * law[order])
    misfit = np.sum((counts - expected)[expected > 0] ** 2 / expected[expected > 0]) / 1.2
    return stats.chi2.sf(misfit, max(len(counts) - 1, 1))


def first_model(case):
    start = case.network(case.codes[0])
    return ergm.TemporalModel(start, case.formula, case.truth, case.constraints)


def drawn_codes(case, draws):
    labels = np.array(draws.model.network.labels)
    return [case.code(labels[graph.edges()].tolist()) for graph in draws.compact_graphs]


def evolved_codes(case, result):
    """The graph at each step of each run."""
    codes = np.zeros((len(result), result.steps + 1), int)
    for run, row in enumerate(codes):
        spells = result._spells(run)
        labels = np.array(result.model.network.labels)[spells.dyads].tolist()
        for dyad, onset, end in zip(labels, spells.onsets, spells.ends.clip(max=len(row))):
            row[int(onset) : int(end)] += case.code([dyad])
    return codes


def compare_transitions(case):
    """One wave by `sample`, and by `evolve` each of three given the one before."""
    model, options = first_model(case), {"rng": case.seed, "workers": 1, "progress": False}
    sampler = ergm.Metropolis() if case.seed % 2 else None
    draws = ergm.sample(model, 1500, sampler=sampler, **options)
    codes = drawn_codes(case, draws)
    np.testing.assert_allclose(
        draws.statistics, case.statistics(case.codes[0], 1)[codes], atol=1e-7
    )
    assert wave_p_value(codes, case.law(case.codes[0])) > LEVEL, "sample"
    runs = evolved_codes(case, ergm.evolve(model, 3, 500, monitor="edges", **options))
    assert wave_p_value(runs[:, 1], case.law(case.codes[0])) > LEVEL, "the first step"
    assert later_p_value(case, runs[:150]) > LEVEL, "later steps"
    return "drawn"


def later_p_value(case, runs):
    """How well the statistics of the later steps follow their laws, given the step before."""
    gaps, variances = 0.0, 1e-9
    for step in range(2, runs.shape[1]):
        for before, now in runs[:, step - 1 : step + 1]:
            table = np.column_stack([case.statistics(before, step), case.graphs.sum(axis=(1, 2))])
            law = softmax(case.log_weights(table[:, :-1], case.allowed(before), case.truth))
            if not law[now]:
                return 0.0
            gaps, variances = (
                gaps + table[now] - law @ table,
                variances + law @ (table - law @ table) ** 2,
            )
    return 2 * stats.norm.sf(np.max((np.abs(gaps) - 3).clip(0) / np.sqrt(variances)))


def compare_series_fit(case):
    """The estimate and its log-likelihood. Returns what kind of answer there was."""
    top, estimate, errors = maximum(case)
    series = ergm.NetSeries([case.network(code, wave) for wave, code in enumerate(case.codes)])
    options = {"constraints": case.constraints, "rng": case.seed, "workers": 1, "progress": False}
    offsets = case.truth[~case.free].tolist() or None
    try:
        with by_monte_carlo():
            fit = ergm.fit(series, case.formula, offsets=offsets, **options)
    except ergm.ErgmError as error:
        assert estimate is None, f"the estimate is {estimate} ± {errors}"
        return type(error).__name__
    found = fit.data_model.coefficients.to_numpy()
    exact = case.log_likelihood(found)
    assert exact > top - 0.1, f"{found} has log-likelihood {exact}, and the top is {top}"
    if estimate is not None:
        assert (np.abs(found[case.free] - estimate) < 0.25 * errors).all(), f"{found}, {estimate}"
        np.testing.assert_allclose(fit.standard_errors[case.free], errors, rtol=0.35)
    if "bound" in case.features:
        exact += sum(np.log(x.sum() / (x & matching).sum()) for _, x, matching in case.transitions)
    assert fit.log_likelihood == pytest.approx(exact, abs=6 * fit.log_likelihood_se + 0.01)
    return "weak estimate" if estimate is None else "estimate"
