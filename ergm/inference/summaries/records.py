"""Summaries of a network as records of the saved format."""

from typing import Any

import attrs
import numpy as np

from ergm.inference.observation import Observation, observation_of
from ergm.io.saving.encoding import Decoder, Encoder
from ergm.io.saving.model_records import Record, require
from ergm.models.specification import Specification
lazy from ergm.inference.summaries.equilibrium import Equilibrium
lazy from ergm.inference.summaries.surveys import Survey
lazy from ergm.inference.summaries.targets import Targets


def _kinds() -> dict[str, Any]:
    """These names and the classes' fields are part of the format."""
    return {"targets": Targets, "survey": Survey, "equilibrium": Equilibrium}


def write_summaries(encoder: Encoder, observation: Observation) -> Record:
    """The part of a fit's record for data that are no graph."""
    if observation.is_graph:
        return {}
    encoder.version = 4
    fields = attrs.asdict(observation, recurse=False, filter=lambda field, _: field.name != "space")
    kind = next(name for name, kind in _kinds().items() if kind is type(observation))
    return {"summaries": [kind, {name: encoder.encode(value) for name, value in fields.items()}]}


def read_observation(decoder: Decoder, record: Record, specification: Specification) -> Observation:
    """The data of a fit's record."""
    if "summaries" not in record:
        return observation_of(specification.space)
    kind, fields = record["summaries"]
    found = _kinds()[kind](specification.space, **{k: decoder.decode(x) for k, x in fields.items()})
    require(np.shape(found.values) == (len(specification.names),), "targets")
    return found
