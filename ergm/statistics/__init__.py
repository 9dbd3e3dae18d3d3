"""Statistics of networks, with statnet's definitions and names."""

# A star would load a module's lazy imports, so modules that have some name their terms.
from ergm.network.attributes import LARGEST, SMALLEST, AsIs
from ergm.network.columns import Collapsed
from ergm.statistics.affiliations import *
from ergm.statistics.ages import *
from ergm.statistics.arithmetic import *
from ergm.statistics.base import Statistic
from ergm.statistics.coefficients import *
from ergm.statistics.covariates import DyadCov, EdgeCov, Hamming
from ergm.statistics.curved import Curved
from ergm.statistics.degrees import *
from ergm.statistics.edges import *
from ergm.statistics.homophily import *
from ergm.statistics.layer_paths import *
from ergm.statistics.layers import *
from ergm.statistics.mixed_stars import *
from ergm.statistics.mixing import *
from ergm.statistics.neighborhoods import *
from ergm.statistics.networks import *
from ergm.statistics.nodes import *
from ergm.statistics.partners import *
from ergm.statistics.paths import *
from ergm.statistics.projections import *
from ergm.statistics.ratios import *
from ergm.statistics.reciprocity import *
from ergm.statistics.stars import *
from ergm.statistics.strengths import *
from ergm.statistics.subgraphs import Cycle, Subgraph
from ergm.statistics.subnetworks import *
from ergm.statistics.thresholds import *
from ergm.statistics.triads import (
    Balance,
    Intransitive,
    NearSimmelian,
    OpenTriad,
    Simmelian,
    SimmelianTies,
    Transitive,
    TriadCensus,
)
from ergm.statistics.triangles import *
from ergm.statistics.valued import ValuedStatistic
from ergm.statistics.valued_triads import *
from ergm.statistics.values import *

# isort: split
# Last, since other families pass on the base class that is also called Change.
from ergm.statistics.transitions import *  # type: ignore[assignment]
from ergm.statistics.vocabulary import term_classes

# The families' helpers come along with their terms, but are not public.
__all__ = sorted(
    {"AsIs", "Collapsed", "Curved", "LARGEST", "SMALLEST", "Statistic", "ValuedStatistic"}
    | {t.__name__ for t in term_classes()}
)


def __dir__() -> list[str]:
    return __all__
