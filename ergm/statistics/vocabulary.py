"""The names that formulas know, and the ways in which statistics can be given."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from ergm.errors import InputError
from ergm.statistics.base import Statistic, term_name
from ergm.statistics.formula import Vocabulary, parse

#: A formula, a statistic, or a list of either.
type Statistics = str | Statistic | Iterable[str | Statistic]

#: The modules whose public statistics are terms. A term is called by its class name in lower case.
FAMILIES = (
    "edges",
    "nodes",
    "homophily",
    "mixing",
    "covariates",
    "reciprocity",
    "stars",
    "degrees",
    "paths",
    "triangles",
    "triads",
    "partners",
    "ratios",
    "neighborhoods",
    "affiliations",
    "mixed_stars",
    "subgraphs",
    "subnetworks",
    "arithmetic",
    "coefficients",
    "projections",
    "transitions",
    "ages",
    "networks",
    "layers",
    "layer_paths",
    "values",
    "thresholds",
    "strengths",
    "valued_triads",
)

#: Terms of statnet's packages that this library lacks, by the reason.
UNSUPPORTED = {
    "statnet has withdrawn it too. Use nodecovar(transform='sqrt') and its variants.": (
        "nodesqrtcovar nodeisqrtcovar nodeosqrtcovar"
    ),
    "compute it from the ages in the graphs of ergm.evolve.": "degree.mean.age degrange.mean.age",
    "ergm.summary gives a row for each network of a list.": "ByNetDStats",
    "put the term in L, as in L(~degree(2), ~a | b).": (
        "degreeL idegreeL odegreeL b1degreeL b2degreeL gwdegreeL gwidegreeL gwodegreeL "
        "gwb1degreeL gwb2degreeL"
    ),
    "pass population= to fit, which adjusts for the size.": "netsize.adj",
    "pass taper=2 to fit.": "Taper",
    "it is for latent space models.": "euclidean bilinear rreceiver rsender rsociality",
    "statnet has withdrawn it too. Use degree1.5 and its variants.": (
        "degreepopularity idegreepopularity odegreepopularity"
    ),
    "statnet has withdrawn it too. Use F around hamming.": "hammingmix",
}

#: statnet's other names for some terms.
ALIASES = {
    "Parametrise": "Curve",
    "Parametrize": "Curve",
    "ctriad": "ctriple",
    "ddsp": "dsp",
    "desp": "esp",
    "dgwdsp": "gwdsp",
    "dgwesp": "gwesp",
    "dgwnsp": "gwnsp",
    "dnsp": "nsp",
    **{f"d{name}L": f"{name}L" for name in ("dsp", "esp", "nsp", "gwdsp", "gwesp", "gwnsp")},
    "match": "nodematch",
    "nodemain": "nodecov",
    "threepath": "threetrail",
    "triangles": "triangle",
    "ttriad": "ttriple",
}


def term_classes(*families: str) -> list[type[Statistic]]:
    """The public statistics that these `FAMILIES` define, or that all do."""
    modules = [import_module(f"ergm.statistics.{family}") for family in families or FAMILIES]
    return [
        member
        for module in modules
        for name, member in vars(module).items()
        if isinstance(member, type) and issubclass(member, Statistic)
        if name in getattr(module, "__all__", [name] * (name[0] != "_"))
        if "__all__" in vars(module) or member.__module__ == module.__name__
    ]


@cache
def vocabulary() -> Vocabulary:
    """The class behind each name, or why there is none."""
    terms = {term_name(member): member for member in term_classes()}
    terms[":"] = terms.pop("interaction")
    lacking = {name: why for why, names in UNSUPPORTED.items() for name in names.split()}
    return {**terms, **{alias: terms[name] for alias, name in ALIASES.items()}, **lacking}


def as_statistics(given: Statistics) -> tuple[Statistic, ...]:
    """Read a formula, one statistic, or a list that mixes statistics and formulas."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    statistics: list[Statistic] = []
    for item in given if several else [given]:  # type: ignore[union-attr]
        if isinstance(item, str):
            statistics += parse(item, vocabulary())
        elif isinstance(item, Statistic):
            statistics.append(item)
        elif isinstance(item, type) and issubclass(item, Statistic):
            raise InputError(f"{item.__name__} is a class. Call it, as in {item.__name__}().")
        else:
            raise InputError(
                f"Statistics cannot be read from {type(item).__name__}. Pass a formula such as "
                "'edges + triangle', or a list such as [Edges(), Triangle()]."
            )
    if not statistics:
        raise InputError("There are no statistics. Give at least one, such as 'edges'.")
    return tuple(statistics)
