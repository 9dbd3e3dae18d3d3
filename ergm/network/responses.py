"""Checks of the values of a valued network."""

from collections.abc import Iterable

import attrs
import numpy as np

from ergm.errors import InputError, listing, suggestion
from ergm.network.network import Network
from ergm.network.references import Reference
from ergm.network.space import SampleSpace

CHOICES = (
    "'Poisson' or 'Geometric' for counts, 'Binomial(3)' for successes in 3 trials, "
    "'DiscUnif(0, 5)' for ratings, 'Unif(0, 1)' for shares, or 'StdNormal' for any number"
)


def no_such_response(response: str, known: Iterable[object]) -> InputError:
    """The error for a response that is none of the `known` attributes of the edges."""
    known = [name for name in known if name != "missing"]
    have = f"they have {listing(known, 10)}" if known else "they have no attributes"
    return InputError(
        f"No edge has the response {response!r}; {have}.{suggestion(response, known)}"
    )


def with_reference(network: Network, reference: Reference | None) -> Network:
    """The valued network under a reference, if that allows its values."""
    if reference is None:
        return network
    assert network.values is not None
    if (faulty := ~reference.holds(network.values)).any():
        first, count = faulty.argmax(), int(faulty.sum())
        more = f" In all, {count:,} dyads have such values." * (count > 1)
        raise InputError(
            f"The dyad {network.labelled(network.edges[[first]])[0]} has the value "
            f"{network.values[first]:.15g}, but {reference} allows only {reference.description}."
            f"{more} Correct the data, or choose another reference: {CHOICES}."
        )
    return attrs.evolve(network, reference=reference)


def require_reference(network: Network) -> None:
    """Refuse a model of values that does not say what values are possible."""
    if network.is_valued and network.reference is None:
        raise InputError(f"A model of valued ties needs a reference. Pass reference={CHOICES}.")


def require_no_gaps(space: SampleSpace, edges: np.ndarray) -> None:
    """Refuse a graph that leaves a free dyad without a tie, where the reference has no 0."""
    network, reference = space.network, space.network.reference
    if reference is None or reference.holds(0.0):
        return
    if (gaps := space.free_count - int(space.is_free(edges).sum())) > 0:
        dyads = space.random_dyads(min(1.0, 100 / gaps), np.random.default_rng(0))
        raise InputError(
            f"The dyad {network.labelled(dyads[~network.among(dyads, edges)])[0]} has no tie, and "
            f"so the value 0, but {reference} allows only {reference.description}. Give every "
            "dyad a value, mark it as missing, or choose a reference that includes 0."
        )
