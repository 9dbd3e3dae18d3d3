"""Layers whose density a model leaves to terms that were meant for something else."""

from collections.abc import Iterator

import numpy as np

from ergm.models.specification import Specification
from ergm.network.layering import Layout

_TRIED = 200


def unmodelled_layers(specification: Specification) -> Iterator[str]:
    """A note for each layer whose ties may change but count in no dyad-independent term."""
    network, space = specification.network, specification.space
    if not network.layers or space.lower is not None:
        return
    rng = np.random.default_rng(0)
    dyads = space.random_dyads(min(1, _TRIED * len(network.layers) / (space.free_count + 1)), rng)
    layers = Layout(network).layers[dyads[:, 0]]
    counted = layers[specification.terms.independent_changes(dyads).any(axis=1)]
    for name in (network.layers[k].name for k in np.setdiff1d(layers, counted)):
        yield (
            f"The layer {name} is modelled too, but has no term for its density. That distorts "
            f"the AIC and every term that names it. Add L(~edges, ~{name}); or to take that layer "
            "as given, use it as a covariate in edgecov."
        )
