"""The few dyads that a covariate of pairs makes far likelier than the rest.

Proposals that go by the nodes' classes would hardly ever find them within one step.
"""

import numpy as np

from ergm.models.base import ERGM
from ergm.statistics.covariates import MatrixChange

_SAMPLED, _MOST_DYADS, _VALUES_PER_CHUNK = 20_000, 5e7, 2**20
# In log-odds: the lead that makes a dyad favoured, and the width of a group.
_LEAD, _WIDTH, _MOST_GROUPS = 2.0, 2.0, 4


def favoured_dyads(model: ERGM) -> list[np.ndarray]:
    """Those dyads, in groups whose odds are alike."""
    terms, space = model.terms, model.space
    unclassed = [part for part in terms.parts if part.dyad_independent and part.features is None]
    if not unclassed or not space.free_count:
        return []
    rng = np.random.default_rng(0)
    sample = space.random_dyads(min(1.0, _SAMPLED / space.free_count), rng)
    sparse = [x.change for x in unclassed if type(x.change) is MatrixChange and not x.change.width]
    if len(sparse) < len(unclassed) and space.free_count <= _MOST_DYADS:
        dyads = np.concatenate([sample, space.free_dyads()])
    else:
        dyads = np.concatenate([sample, *(each.entries(model.network) for each in sparse)])
        dyads = dyads[space.is_free(dyads)]
    chunks = np.array_split(dyads, 1 + len(dyads) * len(terms) // _VALUES_PER_CHUNK)
    odds = np.concatenate([model.log_odds(terms.independent_changes(each)) for each in chunks])
    odds = odds.clip(-40, 0)
    usual = np.quantile(odds[: len(sample)], 0.8)
    groups = np.minimum((odds - usual - _LEAD) // _WIDTH, _MOST_GROUPS - 1)
    keys = [np.unique(model.network.keys(dyads[groups == k])) for k in range(_MOST_GROUPS)]
    return [model.network.from_keys(each) for each in keys if len(each)]
