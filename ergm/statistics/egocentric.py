"""What each ego of a survey contributes to the statistics of the whole network.

A statistic can be estimated if it is a sum over the nodes of what each can report (Krivitsky and
Morris, 2017). The parts are found with the terms' own code, on a star for each ego.
"""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.network.columns import is_missing
from ergm.network.egos import EgoSample
from ergm.network.joining import with_levels_of
from ergm.network.network import Network, no_edges
from ergm.numerics import joint_codes
from ergm.statistics import degrees, nodes, partners, stars
from ergm.statistics.base import Statistic, term_name
from ergm.statistics.coefficients import Renamed
from ergm.statistics.edges import Density, MeanDeg
from ergm.statistics.homophily import NodeMatch
from ergm.statistics.inputs import attributes_read
from ergm.statistics.mixing import MM, NodeMix
from ergm.statistics.terms import Terms
from ergm.statistics.triangles import Triangle

_OF_DEGREES = (
    degrees.Concurrent,
    degrees.ConcurrentTies,
    degrees.DegRange,
    degrees.Degree,
    degrees.Degree1_5,
    degrees.GWDegree,
    degrees.Isolates,
    stars.AltKStar,
    stars.KStar,
)
_OF_PARTNERS = partners.ESP, partners.GWESP, partners.TransitiveTies, Triangle
_OF_ONE_END = nodes.NodeCov, nodes.NodeFactor
_OF_LEVELS = MM, NodeMatch, NodeMix, nodes.NodeFactor, *_OF_DEGREES


def bare(statistic: Statistic) -> Statistic:
    """The statistic, whatever it has been renamed."""
    return bare(statistic.statistic) if isinstance(statistic, Renamed) else statistic


def needs_alter_ties(statistic: Statistic) -> bool:
    """Whether it counts closed triads."""
    return isinstance(bare(statistic), _OF_PARTNERS)


@attrs.frozen(eq=False, slots=False)
class Contributions:
    """The egos' parts in statistics of a `population`, in which each ego stands at least once."""

    sample: EgoSample
    population: Network
    #: For each ego, a node of the population that is like it.
    examples: np.ndarray

    def to(self, statistic: Statistic) -> np.ndarray:
        """A row for each ego. The statistic is about their mean, times the number of nodes."""
        whole, statistic = Terms([statistic], self.population), bare(statistic)
        read = attributes_read([statistic], self.population.attributes)
        if isinstance(statistic, _OF_PARTNERS) and not read:
            return self._to_partners(statistic)
        if isinstance(statistic, Density | MeanDeg):
            each = whole.change_statistics(no_edges(), np.array([[0, 1]]))
            return np.bincount(self.sample.owners, minlength=len(self.sample))[:, None] * each / 2
        by_nodes = whole.parts[0].features is not None and not statistic.names_nodes
        if not (by_nodes or isinstance(statistic, _OF_DEGREES)):
            raise _not_estimable(statistic)
        is_own = isinstance(statistic, _OF_DEGREES) and not _matches(statistic)
        is_own |= isinstance(statistic, _OF_ONE_END) and not {*read} <= {*self.sample.alters}
        terms = Terms([statistic], self._stars(statistic, read, like_ego=is_own))
        # With a scale or a cut that depends on all the nodes, the stars would have another.
        pairs = np.column_stack([np.arange(len(self.sample) - 1), np.arange(1, len(self.sample))])
        here = terms.change_statistics(no_edges(), pairs)
        there = whole.change_statistics(no_edges(), self.examples[pairs])
        if here.shape != there.shape or not np.allclose(here, there):
            raise InputError(
                f"{whole.names[0]} depends on all the nodes at once, as scale and cut do. Make it "
                "a column of both tables."
            )
        return self._of_ties(terms) + self._without_ties(statistic, read, whole.empty)

    @cached_property
    def _spokes(self) -> np.ndarray:
        owners = self.sample.owners
        return np.column_stack([owners, len(self.sample) + np.arange(len(owners))]).astype(np.int32)

    def _stars(self, statistic: Statistic, read: list[Hashable], like_ego: bool) -> Network:
        """The egos and then the alters, who may be taken as copies of their egos."""
        sample, attributes = self.sample, {}
        for name in read:
            own = sample.egos[name]
            theirs = (
                [own[k] for k in sample.owners] if like_ego else self._of_alters(name, statistic)
            )
            attributes[name] = [*own, *theirs]
        return Network(range(len(sample) + len(sample.owners)), attributes=attributes)

    def _of_alters(self, name: Any, statistic: Statistic) -> list[Any]:
        term = term_name(type(statistic))
        if name not in self.sample.alters:
            raise InputError(
                f"{term} needs {name!r} of the alters too, and they have only "
                f"{listing(self.sample.alters, 10) or 'an ego'}. Give it one heading in both."
            )
        values = self.sample.alters[name]
        if gaps := [row + 1 for row, value in enumerate(values) if is_missing(value)]:
            raise InputError(
                f"{name!r} is missing in rows {listing(gaps)} of the alters. Fill it in, or use "
                "terms that need it only of the egos."
            )
        is_named = name in attrs.astuple(statistic, recurse=False)  # type: ignore[arg-type]
        has_levels = (is_named and isinstance(statistic, _OF_LEVELS)) or any(
            type(x) is str for x in values
        )
        if has_levels and (others := {*values} - {*self.sample.egos[name]}):
            raise InputError(
                f"Some alters have {name} = {listing(sorted(others, key=str))}, and no ego has, so "
                "the survey says nothing of how many such people there are. Merge that level with "
                "another, or remove those alters."
            )
        return values

    def _of_ties(self, terms: Terms) -> np.ndarray:
        """What a star adds, less the half of each lone tie that is the alter's."""
        spokes, owners = self._spokes, self.sample.owners
        order = np.argsort(owners, kind="stable")
        ranks = np.empty(len(owners), int)
        ranks[order] = np.arange(len(owners)) - np.searchsorted(owners[order], owners[order])
        rows = terms.change_statistics(no_edges(), spokes) / -2
        graph = terms.build(no_edges(), spokes)[0]
        for rank in range(ranks.max(initial=-1) + 1):
            rows[ranks == rank] += terms.change_statistics(graph, spokes[ranks == rank])
            graph.extend(spokes[ranks == rank])
        return self._by_ego(rows)

    def _without_ties(self, statistic: Statistic, read: list[Hashable], total: np.ndarray) -> Any:
        """What each ego adds while it has no tie, as to the count of isolates."""
        if not total.any():
            return 0.0
        columns = [
            np.unique([*map(str, self.sample.egos[x])], return_inverse=True)[1] for x in read
        ]
        codes, size, rows = joint_codes(columns, len(self.sample)), self.population.n, []
        for ego in np.unique(codes, return_index=True)[1]:
            copies = Network(
                range(size), attributes={x: [self.sample.egos[x][ego]] * size for x in read}
            )
            rows.append(Terms([statistic], with_levels_of(self.population, copies)).empty / size)
        return np.array(rows)[codes]

    def _to_partners(self, statistic: Statistic) -> np.ndarray:
        """Each of these is a sum over ties of a function of their shared partners."""
        if (ties := self.sample.alter_ties) is None:
            raise InputError(
                f"{term_name(type(statistic))} needs the ties among each ego's alters. Pass "
                "alter_ties to EgoSample, or leave the term out."
            )
        shared = np.bincount(ties.ravel(), minlength=len(self.sample.owners))
        terms = Terms(
            [statistic], Network(range(max(self.population.n, int(shared.max(initial=0)) + 3)))
        )

        def book(pages: int) -> np.ndarray:
            """A tie with so many shared partners, and their ties, each of which has one."""
            edges = [(0, 1), *((end, 2 + page) for page in range(pages) for end in (0, 1))]
            return terms.evaluate(np.array(edges, np.int32))

        counts, kinds = np.unique(shared, return_inverse=True)
        with_one = book(1) / 3
        values = np.array([book(k) - 2 * k * with_one for k in counts.tolist()])
        return self._by_ego(values.reshape(-1, len(terms))[kinds] / 2)

    def _by_ego(self, rows: np.ndarray) -> np.ndarray:
        np.add.at(totals := np.zeros((len(self.sample), rows.shape[1])), self.sample.owners, rows)
        return totals


def _matches(statistic: Statistic) -> bool:
    """Whether a term on degrees counts only the ties within a level."""
    return bool(getattr(statistic, "homophily", False)) or isinstance(statistic, stars.KStar)


def _not_estimable(statistic: Statistic) -> InputError:
    return InputError(
        f"{term_name(type(statistic))} cannot be estimated from a survey, as no ego can report its "
        "part in it. Use terms on the attributes of a tie's two ends, on degrees, or with "
        "alter_ties triangle, esp, gwesp and transitiveties without attributes."
    )
