"""The set of graphs that a model ranges over."""

from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from ergm.errors import InputError, listing
from ergm.network.compact import EdgeList
from ergm.network.compiled_space import Space, mark_free, mark_pinned
from ergm.network.degree_rules import DegreeRule, GroupBounds, GroupCheck, KeptDistributions
from ergm.network.graph import Graph
from ergm.network.network import Network, no_edges
from ergm.runtime import memory


@attrs.frozen(eq=False, slots=False)
class SampleSpace:
    """Graphs on a network's nodes. Dyads that are not free keep their observed state.

    Attributes
    ----------
    classes, open
        A class for each node, and for each pair of classes whether its dyads may be free.
    fixed
        Sorted keys of dyads that are not free.
    only
        Sorted keys of the only dyads that may be free, or None.
    lower, upper
        Bounds on the degrees, shaped like `CompactGraph.degrees`, or None.
    keeps_edge_count
        Whether every graph has as many edges as the network.
    group_bounds, distributions
        Further limits on the degrees, or None.
    """

    network: Network
    classes: np.ndarray
    open: np.ndarray
    fixed: np.ndarray = attrs.field(factory=lambda: np.empty(0, np.int64))
    only: np.ndarray | None = None
    lower: np.ndarray | None = None
    upper: np.ndarray | None = None
    keeps_edge_count: bool = False
    group_bounds: GroupBounds | None = None
    distributions: KeptDistributions | None = None

    @classmethod
    def whole(cls, network: Network) -> Self:
        """All graphs of the network's kind."""
        if network.modes is None:
            return cls(network, np.zeros(network.n, np.int32), np.ones((1, 1), bool))
        return cls(network, network.modes.astype(np.int32), ~np.eye(2, dtype=bool))

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)

    def closing(self, classes: np.ndarray, closed: np.ndarray) -> Self:
        """This space with the dyads between some pairs of classes fixed."""
        joint, codes = np.unique(self.classes * len(closed) + classes, return_inverse=True)
        old, new = np.divmod(joint, len(closed))
        still_open = self.open[np.ix_(old, old)] & ~closed[np.ix_(new, new)]
        return attrs.evolve(self, classes=codes.astype(np.int32), open=still_open)

    def fixing(self, dyads: np.ndarray) -> Self:
        """This space with these dyads fixed."""
        return attrs.evolve(self, fixed=np.union1d(self.fixed, self.network.keys(dyads)))

    def freeing_only(self, dyads: np.ndarray) -> Self:
        """This space with all other dyads fixed."""
        keys = np.unique(self.network.keys(dyads))
        return attrs.evolve(
            self, only=keys if self.only is None else np.intersect1d(self.only, keys)
        )

    def bounding(self, side: int, lower: Any = 0, upper: Any = None) -> Self:
        """This space with bounds on the degrees of one side, for all nodes or for each."""
        n = self.network.n
        shape = (1 + self.network.directed, n)
        lows = np.zeros(shape, np.int32) if self.lower is None else self.lower.copy()
        highs = np.full(shape, n, np.int32) if self.upper is None else self.upper.copy()
        lows[side] = np.maximum(lows[side], lower)
        highs[side] = np.minimum(highs[side], n if upper is None else upper)
        return attrs.evolve(
            self, lower=lows if lows.any() else None, upper=highs if (highs < n).any() else None
        )

    def bounding_groups(self, bounds: GroupBounds) -> Self:
        """This space with bounds on the partners in each of some groups, too."""
        if (old := self.group_bounds) is not None:
            pairs = zip(attrs.astuple(old, recurse=False), attrs.astuple(bounds, recurse=False))
            bounds = GroupBounds(*(np.concatenate(pair, axis=-1) for pair in pairs))
        space = attrs.evolve(self, group_bounds=bounds)
        # The loose bounds on the totals tell all other code that there are some.
        for side, lower in enumerate(bounds.lower.max(axis=-1)):
            space = space.bounding(side, lower, self.network.n - 1)
        return space

    @property
    def unbounded(self) -> Self:
        """This space without its limits on the degrees and on the number of edges."""
        return type(self)(self.network, self.classes, self.open, self.fixed, self.only)

    @property
    def rules(self) -> list[DegreeRule]:
        """The limits on the degrees beyond `lower` and `upper`."""
        return [rule for rule in (self.group_bounds, self.distributions) if rule is not None]

    def require_connected(self) -> None:
        """Refuse a combination of constraints for which no moves are known to reach every graph."""
        if self.distributions and not (
            self.lower is self.upper is None and self.unbounded.is_whole
        ):
            raise InputError(
                "With the distribution of the degrees fixed, chains could miss some graphs under "
                "fixed dyads, other bounds or pooling. Use the constraint `degrees` instead."
            )
        if (groups := self.group_bounds) and (self.lower is not None or self.has_one_size):
            implied = self.unbounded.bounding_groups(groups)
            pairs: Any = (self.lower, implied.lower), (self.upper, implied.upper)
            alone = all(np.array_equal(*pair) for pair in pairs)
            if not alone or self.needs_trails or groups.members.sum(axis=1).max() > 1:
                raise InputError(
                    "With attribs and with lower bounds or a fixed number of edges, chains could "
                    "miss some graphs if groups overlap, some dyads are fixed, or the degrees have "
                    "other bounds. Leave out one of these."
                )

    @cached_property
    def movable_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that can be tails, and heads; none where all their degrees are fixed."""
        network = self.network
        lower = 0 if self.lower is None else self.lower
        slack = np.ones((1, network.n), bool) if self.upper is None else self.upper > lower
        ends = []
        for end in 0, 1:
            nodes = np.arange(network.n)
            nodes = nodes if network.modes is None else nodes[network.modes == end]
            is_kept = self.distributions and end * network.directed in self.distributions.sides
            ends.append(nodes if slack[-end, nodes].any() and not is_kept else nodes[:0])
        return ends[0], ends[1]

    @property
    def has_one_size(self) -> bool:
        """Whether all graphs have the same number of edges."""
        return self.keeps_edge_count or not all(map(len, self.movable_ends))

    @property
    def dyad_independent(self) -> bool:
        """Whether any free dyad can be toggled in any graph."""
        return (
            self.lower is None and self.upper is None and not (self.keeps_edge_count or self.rules)
        )

    @property
    def is_whole(self) -> bool:
        """Whether nothing is constrained."""
        return self.dyad_independent and self.free_count == self.network.dyad_count

    @cached_property
    def needs_trails(self) -> bool:
        """Whether fixed dyads and bounded degrees may leave no short move between two graphs."""
        if self.lower is None and (self.upper is None or not self.keeps_edge_count):
            return False
        # Separate complete blocks, as of pooled networks, are each like a whole space.
        linked = self.open.astype(np.float32)
        in_blocks = np.array_equal(linked @ linked.T @ linked > 0, self.open)
        return self.only is not None or len(self.fixed) > 0 or not in_blocks

    @cached_property
    def free_count(self) -> int:
        """The number of free dyads."""
        if self.only is not None:
            return len(self.free_dyads())
        sizes = np.bincount(self.classes, minlength=len(self.open))
        tails, heads = self.open_pairs
        ordered = int(sizes[tails] @ (sizes[heads] - (tails == heads)))
        tails, heads = self.classes[self.network.from_keys(self.fixed)].T
        return ordered // (1 if self.network.directed else 2) - int(self.open[tails, heads].sum())

    @cached_property
    def open_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of classes that are `open`."""
        tails, heads = np.nonzero(self.open)
        return tails, heads

    def is_free(self, dyads: np.ndarray) -> np.ndarray:
        """For each oriented dyad, whether it is free."""
        if not len(dyads) or (self.only is None and not len(self.fixed)):
            tails, heads = dyads.T
            return (tails != heads) & self.open[self.classes[tails], self.classes[heads]]
        free = np.empty(len(dyads), bool)
        mark_free(self.compiled, np.ascontiguousarray(dyads, np.int32), free)
        return free

    def is_pinned(self, edges: np.ndarray, dyads: np.ndarray) -> np.ndarray:
        """For each oriented dyad, whether the degrees or the size keep it as it is in a graph."""
        pinned = np.full(len(dyads), self.has_one_size)
        if not (self.dyad_independent or self.has_one_size):
            graph = Graph.holding(self.network, edges)
            graph.run(
                mark_pinned, self.compiled, graph, np.ascontiguousarray(dyads, np.int32), pinned
            )
        return pinned

    def free_dyads(self) -> np.ndarray:
        """All free dyads."""
        return self.random_dyads(1.0, np.random.default_rng(0))

    @cached_property
    def listed_dyads(self) -> np.ndarray:
        """`free_dyads`, kept for chains to share."""
        return np.ascontiguousarray(self.free_dyads(), np.int32)

    def random_dyads(
        self, density: float, rng: np.random.Generator, among: np.ndarray | None = None
    ) -> np.ndarray:
        """Each free dyad with probability `density`; with `among`, only between those nodes."""
        network = self.network
        if self.only is not None:
            dyads = network.from_keys(self.only[rng.random(len(self.only)) < density])
            inside = among is None or np.isin(dyads, among).all(axis=1)
            return dyads[self.is_free(dyads) & inside]
        memory.require(
            100 * density * (self.free_count if among is None else len(among) ** 2 / 2),
            f"A graph of {network.n:,} nodes and density {density:.2g}",
            "Use fewer nodes, or a model that keeps graphs sparse.",
        )
        nodes = np.arange(network.n, dtype=np.int32) if among is None else among
        return self.random_dyads_within(nodes, np.zeros(len(nodes), int), np.array([density]), rng)

    def random_dyads_within(
        self, nodes: np.ndarray, groups: np.ndarray, densities: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Each free dyad between `nodes` of one of their `groups`, with that group's density."""
        if self.only is not None:
            parts = (self.random_dyads(p, rng, nodes[groups == k]) for k, p in enumerate(densities))
            return np.concatenate([no_edges(), *parts])
        nodes, starts, sizes, group, tails, heads = self._cells(nodes, groups)
        pairs, places = _random_cells(sizes[tails] * sizes[heads], densities[group[tails]], rng)
        rows, columns = np.divmod(places, sizes[heads][pairs])
        rows, columns = nodes[starts[tails][pairs] + rows], nodes[starts[heads][pairs] + columns]
        kept = rows < columns if self.network.kind == "undirected" else rows != columns
        dyads = np.column_stack([rows[kept], columns[kept]])
        return dyads[self.is_free(dyads)] if len(self.fixed) else dyads

    def count_within(self, codes: np.ndarray, count: int) -> np.ndarray:
        """For each of `count` groups, the free dyads among the nodes with that code, not -1."""

        def within(dyads: np.ndarray) -> np.ndarray:
            tails, heads = codes[dyads].T
            return np.bincount(tails[(tails == heads) & (tails >= 0)], minlength=count)

        if self.only is not None:
            return within(self.listed_dyads)
        nodes, fixed = np.flatnonzero(codes >= 0), self.network.from_keys(self.fixed)
        _, _, sizes, group, tails, heads = self._cells(nodes, codes[nodes])
        ordered = np.bincount(group[tails], sizes[tails] * (sizes[heads] - (tails == heads)), count)
        fixed = fixed[self.open[tuple(self.classes[fixed].T)]]
        return ordered / (1 + (self.network.kind == "undirected")) - within(fixed)

    def _cells(self, nodes: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, ...]:
        """A cell is a group with a class. This gives the nodes, cell after cell; each cell's start,
        size and group; and the two cells of each open pair within a group."""
        count, modes = len(self.open), self.network.modes
        keys = groups.astype(np.int64) * count + self.classes[nodes]
        order = np.argsort(keys, kind="stable")
        nodes, keys = nodes[order], keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        sizes, (group, kind) = np.diff(starts, append=len(keys)), np.divmod(keys[starts], count)
        firsts, ends = (np.searchsorted(group, group, side) for side in ("left", "right"))
        if len(starts) == count and group[0] == group[-1]:
            tails, heads = self.open_pairs
        else:
            tails = np.repeat(np.arange(len(starts)), ends - firsts)
            heads = np.arange(len(tails)) - (np.cumsum(ends - firsts) - ends)[tails]
        wanted = self.open[kind[tails], kind[heads]]
        if modes is not None:
            wanted &= modes[nodes[starts[tails]]] == 0
        return nodes, starts, sizes, group, tails[wanted], heads[wanted]

    @cached_property
    def fixed_edges(self) -> np.ndarray:
        """The edges that every graph has."""
        return self.network.edges[~self.is_free(self.network.edges)]

    def holds(self, edges: np.ndarray) -> bool:
        """Whether the graph with these edges is in the space."""
        return self._breach(edges) is None

    def require(self, edges: np.ndarray, name: str) -> None:
        """Refuse the graph with these edges, called `name`, unless it is in the space."""
        if breach := self._breach(edges):
            raise InputError(
                f"{name} {breach}. Pass a graph that meets the constraints, or loosen them."
            )

    def _breach(self, edges: np.ndarray) -> str | None:
        if self.is_whole:
            return None
        network = self.network
        fixed_here = network.keys(edges[~self.is_free(edges)])
        if len(changed := np.setxor1d(fixed_here, network.keys(self.fixed_edges))):
            dyads = network.labelled(network.from_keys(changed[:6]))
            return f"changes the fixed dyads {listing(dyads)}"
        degrees = EdgeList(network, edges).degrees()
        if (outside := (degrees != np.clip(degrees, self.lower, self.upper)).any(axis=0)).any():
            nodes = (network.labels[node] for node in np.flatnonzero(outside).tolist())
            return f"breaks the degree bounds at nodes {listing(nodes)}"
        if self.keeps_edge_count and len(edges) != len(network.edges):
            return f"has {len(edges)} edges, not {len(network.edges)}"
        tied = np.ones((1, len(edges)), np.int8)
        return next((x.breach for x in self.rules if not x.holds(network, edges, tied)[0]), None)

    @cached_property
    def compiled(self) -> Space:
        """The form that kernels read."""
        network, (tails, heads) = self.network, self.open_pairs
        ends = np.tile([network.n, 0], (2, len(self.open), 1))
        for end, extreme in enumerate((np.minimum, np.maximum)):
            extreme.at(ends[0, :, end], self.classes, np.arange(network.n) + end)
            extreme.at(ends[1, :, end], tails, ends[0, heads, end])
        groups = (
            {}
            if self.group_bounds is None
            else {
                "groups": self.group_bounds.compiled,
                "group_function": GroupCheck.addresses()["allows"],
            }
        )
        return Space(
            **groups,
            spans=ends[1],
            n=network.n,
            directed=network.directed,
            two_mode=network.modes is not None,
            modes=() if network.modes is None else network.modes,
            class_count=len(self.open),
            classes=self.classes,
            open=self.open,
            all_free=bool(self.open.all()) and self.only is None and not len(self.fixed),
            fixed=self.fixed,
            fixed_count=len(self.fixed),
            only=() if self.only is None else self.only,
            only_count=-1 if self.only is None else len(self.only),
            has_lower=self.lower is not None,
            lower=() if self.lower is None else self.lower,
            has_upper=self.upper is not None,
            upper=() if self.upper is None else self.upper,
        )


def _random_cells(
    counts: np.ndarray, densities: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """From blocks of so many cells, each cell with its block's density: as block and place."""
    densities = densities.clip(0, 1)
    # The gaps between chosen cells are geometric. So many of them pass the end of any block.
    means = counts * densities
    gaps = np.where(densities < 1, means + 7 * np.sqrt(means) + 12, counts).astype(int)
    blocks = np.repeat(np.arange(len(counts)), gaps * (means > 0))
    with np.errstate(divide="ignore", over="ignore"):
        steps = rng.standard_exponential(len(blocks)) / -np.log1p(-densities)[blocks]
    places = np.cumsum(np.minimum(steps, counts[blocks]).astype(np.int64) + 1)
    before = np.append(0, places)[np.searchsorted(blocks, np.arange(len(counts)))]
    places -= before[blocks] + 1
    kept = places < counts[blocks]
    return blocks[kept], places[kept]
