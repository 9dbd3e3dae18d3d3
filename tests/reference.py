"""Values computed with R's ergm. They lie beside the checkout, and tests skip without them."""

import json
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

FOLDER = Path(__file__).parents[2] / "shared" / "reference"


def cases(name, part=None):
    """The cases of `name`.json, or of one `part` of it, as parameters for a test."""
    path = FOLDER / f"{name}.json"
    if not path.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="no reference values"))]
    found = json.loads(path.read_text("utf-8"))
    return [
        pytest.param(case, id=f"{_subject(case)}: {case['formula']}")
        for case in (found[part] if part else found)
    ]


def _subject(case):
    return case.get("network") or [*(case.get("networks") or case["layers"].values())][-1]


def household(name):
    record = json.loads((FOLDER / "networks" / "households.json").read_text("utf-8"))[name]
    graph = nx.Graph(**record["graph"])
    graph.add_nodes_from(enumerate(record["nodes"]))
    graph.add_edges_from(record["edges"])
    return graph


@cache
def network(name):
    if name.startswith("household_"):
        return household(name)
    path = FOLDER / "networks" / f"{name}.graphml"
    if not path.exists():
        pytest.skip("no reference networks")
    graph = nx.read_graphml(path)
    covariates = json.loads((FOLDER / "covariates.json").read_text("utf-8")).get(name, {})
    graph.graph.update({key: np.array(matrix) for key, matrix in covariates.items()})
    return graph
