"""Mean statistics in place of an observed network."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np
lazy from scipy import optimize, sparse

from ergm.errors import InputError
from ergm.inference.observation import WholeGraph
from ergm.inference.problem import Estimate, Problem
from ergm.models.base import ERGM
from ergm.models.design import AnyDesign, Design, is_affordable
from ergm.models.objective import Logistic
from ergm.numerics import distinct_rows, expit
from ergm.reporting.tables import Row
from ergm.runtime.resources import Resources
from ergm.samplers.annealing import annealed, impossible_targets
from ergm.samplers.graph_lists import GraphLists

type Solver = Callable[[Problem], Estimate]


@attrs.frozen(eq=False, slots=False)
class Targets(WholeGraph):
    """The `values` that the statistics should have on average; NaN for offsets.

    Unless the fit is exact, the network of the `space` is a graph near them.
    """

    is_graph = False
    where = "in the targets"

    values: np.ndarray

    def statistics(self, model: ERGM) -> np.ndarray:
        return np.where(np.isnan(self.values), model.terms.observed, self.values)

    def named_targets(self, model: ERGM) -> dict[str, float]:
        return {name: x for name, x in zip(model.terms.names, self.values.tolist()) if x == x}

    def rows(self) -> list[Row]:
        return [("Targets", listed(self.values[~np.isnan(self.values)]))]

    def solve(self, solver: Solver, problem: Problem, resources: Resources) -> Estimate:
        model = problem.model
        if not (model.dyad_independent and is_affordable(model.terms, model.space)):
            graph = annealed(model, self.values, resources, roughly=True)
            moved = problem.specification.on(model.network.having(graph.edges()))
            if moved.terms.digest != model.terms.digest:
                raise InputError(
                    "A term reads the observed ties, which targets leave open. Give it a network "
                    "of its own, as in hamming('name')."
                )
            observation = attrs.evolve(self, space=moved.space)
            problem = attrs.evolve(problem, specification=moved, observation=observation)
        estimate = solver(problem)
        # The likelihood would need a target for each offset too.
        return attrs.evolve(estimate, log_likelihood=None) if model.weights.any() else estimate

    def completed(self, design: AnyDesign, model: ERGM) -> AnyDesign:
        """The design with fractions of ties that add up to the targets."""
        assert isinstance(design, Design)
        aimed, pull = ~np.isnan(self.values), model.support.pull(design.rows)
        ties, free = design.totals * (pull > 0), pull == 0
        rest = self.values - model.terms.evaluate(self.space.fixed_edges) - ties @ design.rows
        rows, totals = design.rows[free], design.totals[free]
        found = _likeliest(rows[:, aimed], rows @ model.weights, totals, rest[aimed])
        ties[free] = self._mixture(model, rows, totals, rest) if found is None else found
        return attrs.evolve(design, ties=ties)

    def centered(self, lists: GraphLists, model: ERGM) -> GraphLists:
        held = lists.within(model.support)
        rows = held.rows(np.flatnonzero(held.kinds >= 0))
        rows = rows[distinct_rows(rows)[0]] + model.terms.observed
        self._mixture(model, rows, np.ones(len(rows)), self.values, is_one_graph=True)
        return attrs.evolve(lists, table=lists.table - self.gap(model))

    def refuse_beyond(self, model: ERGM, columns: np.ndarray) -> None:
        names = np.array(model.terms.names)[columns]
        raise impossible_targets(names, self.values[columns], ": they lie beyond all graphs.")

    def _mixture(
        self,
        model: ERGM,
        rows: np.ndarray,
        most: np.ndarray,
        sums: np.ndarray,
        is_one_graph: bool = False,
    ) -> np.ndarray:
        """An amount of each row, up to the `most`, such that they have these sums."""
        aimed = np.flatnonzero(~np.isnan(sums))
        sizes = np.abs(rows[:, aimed]).max(axis=0, initial=0).clip(1e-100)
        sizes = np.where(sizes > 1e-100, sizes, 1.0)
        table, wanted = (rows[:, aimed] / sizes).T, sums[aimed] / sizes
        misses = sparse.eye_array(len(aimed) + is_one_graph, len(aimed))
        if is_one_graph:
            table, wanted = np.vstack([table, np.ones(len(rows))]), np.append(wanted, 1)
        result = optimize.linprog(
            np.repeat([0, 1], [len(rows), 2 * len(aimed)]),
            A_eq=sparse.hstack([sparse.csr_array(table), misses, -misses]),
            b_eq=wanted,
            bounds=np.column_stack(
                [np.zeros(len(rows) + 2 * len(aimed)), [*most, *[np.inf] * 2 * len(aimed)]]
            ),
        )
        if result.fun > 1e-7:
            self.refuse_beyond(model, aimed[np.abs(result.eqlin.marginals[: len(aimed)]) > 1e-7])
        return result.x[: len(rows)].round(9).clip(0, most)


class _Moments(Logistic):
    """A logistic regression whose ties have the right sums, but may be any numbers."""

    def first_guess(self, points: np.ndarray) -> np.ndarray:
        return np.zeros(points.shape[1])


def _likeliest(
    rows: np.ndarray, offsets: np.ndarray, totals: np.ndarray, sums: np.ndarray
) -> np.ndarray | None:
    """The expected ties under the model that has these sums, if its coefficients are finite."""
    sizes = np.abs(rows).max(axis=0, initial=0).clip(1e-100)
    scaled = rows / sizes
    ties = totals * (scaled @ np.linalg.lstsq((scaled.T * totals) @ scaled, sums / sizes)[0])
    maximum = _Moments(rows, offsets, ties, totals).maximum()
    if maximum.covariance is None:
        return None
    ties = totals * expit(offsets + rows @ maximum.step)
    # On a boundary, rounding can pass for a maximum.
    return (
        ties
        if np.allclose(ties @ scaled, sums / sizes, 1e-7, 1e-9)
        and np.abs(rows @ maximum.step).max() < 25
        else None
    )


def listed(values: Sequence[float] | np.ndarray) -> str:
    """Some numbers for a summary."""
    return ", ".join(f"{value:.6g}" for value in values[:12]) + ", ..." * (len(values) > 12)
