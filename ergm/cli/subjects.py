"""The network, fit or model that a command line describes."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

import ergm
from ergm.cli.arguments import TABLE_OPTIONS
from ergm.cli.session import Session
from ergm.cli.wording import flag, with_flags
from ergm.errors import InputError, listing, suggestion, whole_number
from ergm.network.convert import as_network, from_ties
from ergm.network.network import Network
from ergm.reading.options import READING_OPTIONS
lazy from ergm.diagnostics.features import read_features
lazy from ergm.inference.results.table_style import TableStyle
lazy from ergm.models.pooling import specification_for
lazy from ergm.models.temporal import wave_after
lazy from ergm.network.layers import joined_layers
lazy from ergm.reading.cells import workbooks
lazy from ergm.reading.groups import read_groups
lazy from ergm.reading.networks import read_ties
lazy from ergm.reading.relations import read_relations
lazy from ergm.reading.waves import read_waves
lazy from ergm.statistics.inputs import nested, reads_layers
lazy from ergm.statistics.networks import N
lazy from ergm.statistics.response import Response
lazy from ergm.statistics.transitions import is_temporal
lazy from ergm.statistics.vocabulary import as_statistics

_READING = *READING_OPTIONS, "reference", "wave", "by", "layer", "undirected_layer", "sheets"
_SUMMARIES = "targets", "duration", "population"
_FITTING = (
    "method",
    "sandwich",
    "constraints",
    "offsets",
    "taper",
    "start",
    "time_limit",
    *_SUMMARIES,
)
_SURVEY = "alters", "alter_ties", "ego_id", "survey_weights"
_BAYESIAN = "prior_mean", "prior_sd", "posterior_draws"


def network_of(session: Session) -> Network:
    """The network in the user's files; all its waves or layers, if the formula is about those."""
    arguments = session.arguments
    is_series = _is_temporal(session) and not session.given("coefficients", "targets", "duration")
    if is_series or arguments.wave:
        return _series_of(session)
    if arguments.layer or reads_layers(as_statistics(arguments.formula)):
        return _layers_of(session)
    refuse_unused(session, ["undirected_layer"], "on one relation")
    if len(arguments.sheets or ()) > 1:
        raise InputError(
            "Several sheets are layers or waves, and the formula has no term for those."
        )
    if arguments.by is None and any(
        isinstance(x, N) for x in nested(as_statistics(arguments.formula))
    ):
        raise InputError("N is for many networks. Name the column that tells them apart with --by.")
    response = _response_of(session)
    options = session.given(*READING_OPTIONS) | {"response": response.name}
    if arguments.by is not None:
        groups = read_groups(arguments.input, arguments.by, **options)
        session.describe(groups.description)
        return response.read_joined({name: from_ties(x) for name, x in groups.parts.items()})
    session.describe((ties := read_ties(arguments.input, **options)).description)
    return response.read(from_ties(ties))


def _layers_of(session: Session) -> Network:
    arguments, options = session.arguments, session.given(*READING_OPTIONS)
    refuse_unused(session, ["response", "reference", "by"], "on layers")
    source = _sources(session, arguments.layer)
    found = read_relations(
        source, dict.fromkeys(arguments.undirected_layer or (), False), **options
    )
    session.describe(found.description)
    return joined_layers(dict(zip(found.names, map(from_ties, found.parts))))


def _sources(session: Session, further: list[str] | None) -> Any:
    """The one file of a series or of layers; or each of their files, or each sheet by its name."""
    first, sheets = session.arguments.input, session.arguments.sheets or []
    if len(sheets) < 2:
        return [first, *further] if further else first
    if further or len(set(sheets)) < len(sheets):
        raise InputError("Give several files, or different sheets of one file, but not both.")
    return {name: (first, {"sheet": name}) for name in sheets}


def _is_temporal(session: Session) -> bool:
    return is_temporal(as_statistics(session.arguments.formula))


def _series_of(session: Session) -> Network:
    arguments, options = session.arguments, session.given(*READING_OPTIONS)
    refuse_unused(session, ["response", "reference"], "on a series, whose ties are binary")
    refuse_unused(session, ["by", "layer", "undirected_layer"], "on a series")
    source = _sources(session, arguments.wave)
    source = list(source.values()) if isinstance(source, dict) else source
    found = read_waves(source, options.pop("time", None), **options)
    session.describe(found.description)
    return ergm.NetSeries([from_ties(wave) for wave in found.waves], found.times).joined


def _survey_of(session: Session) -> Any:
    arguments, of_text = session.arguments, ("separator", "decimal", "encoding", "na")
    refuse_unused(session, [x for x in _READING if x not in of_text], "on a survey")
    options = session.given("alter_ties", "ego_id", *of_text)
    sample = ergm.EgoSample(
        arguments.input, arguments.alters, weights=arguments.survey_weights, **options
    )
    session.describe(f"Read {len(sample):,} egos and {len(sample.owners):,} alters.")
    return sample


def _response_of(session: Session) -> Response:
    return Response.of(session.arguments.response, session.arguments.reference)


def fit_of(session: Session) -> ergm.Fit:
    """A new fit, or without a formula a saved one."""
    arguments = session.arguments
    if arguments.formula is None:
        refuse_unused(session, ["chains"], "on a saved fit")
        fit = _saved_fit(session)
        _check_requests(session, fit.specification)
        return fit
    options = session.given(*_FITTING, "chains") | _bayesian_options(session) | session.running
    if arguments.start is not None:
        options["start"] = ergm.load(arguments.start)
    if arguments.duration is not None and len(arguments.duration) == 1:
        options["duration"] = arguments.duration[0]
    if arguments.alters is not None:
        return ergm.fit(_survey_of(session), arguments.formula, **options)
    refuse_unused(session, _SURVEY, "without --alters")
    network = _nodes_of(session) if arguments.targets else network_of(session)
    is_process = _is_temporal(session) and network.past is None
    start = wave_after(network.having(network.edges)) if is_process else network
    _check_requests(
        session, specification_for(start, arguments.formula, None, Response.like(start))
    )
    return ergm.fit(network, arguments.formula, **options)


def _bayesian_options(session: Session) -> dict[str, Any]:
    if session.arguments.method != "bayes":
        refuse_unused(session, _BAYESIAN, "without --method bayes")
        return {}
    prior = {
        name.removeprefix("prior_"): values if len(values) > 1 else values[0]
        for name, values in session.given("prior_mean", "prior_sd").items()
    }
    return {"prior": ergm.NormalPrior(**prior), "draws": session.arguments.posterior_draws}


def model_of(session: Session) -> ergm.Fit | ergm.ERGM:
    """A two-star model, a formula with coefficients, or a saved fit."""
    arguments = session.arguments
    if arguments.two_star is not None:
        if arguments.input is not None:
            raise InputError(f"--two-star is a whole model. Leave out {arguments.input!r}.")
        refuse_unused(session, (*_READING, "coefficients", "constraints"), "with --two-star")
        n, theta1, theta2 = arguments.two_star
        return ergm.TwoStarModel(whole_number(n, "The N of --two-star", 1), theta1, theta2)
    if arguments.input is None:
        raise InputError(
            "Give a saved fit; or a network, a formula and --coefficients; or --two-star N "
            "THETA1 THETA2."
        )
    if arguments.formula is None:
        return _saved_fit(session)
    if arguments.coefficients is None:
        raise InputError(
            "Give the formula's --coefficients; or estimate them with 'ergm fit --save FILE', "
            "and pass that file."
        )
    return (ergm.TemporalModel if _is_temporal(session) else ergm.GeneralModel)(
        _nodes_of(session), arguments.formula, arguments.coefficients, arguments.constraints
    )


def refuse_unused(session: Session, names: Iterable[str], when: str) -> None:
    """Refuse options that would otherwise be ignored in silence."""
    for name, value in session.given(*names).items():
        option = with_flags(f"{name}={value}") if isinstance(value, bool) else flag(name)
        raise InputError(f"{option} has no effect {when}.")


def _nodes_of(session: Session) -> Network:
    """A network from files, or so many nodes without ties."""
    given = session.arguments.input
    if not given.isdecimal() or Path(given).is_file():
        return network_of(session)
    if session.arguments.nodes is not None:
        no_ties = pd.DataFrame({"source": [], "target": []})
        network = _response_of(session).read(
            from_ties(read_ties(no_ties, **session.given(*READING_OPTIONS)))
        )
        if network.n != int(given):
            raise InputError(
                f"{session.arguments.nodes} lists {network.n:,} nodes, and not {given}."
            )
        return network
    refuse_unused(
        session, sorted({*_READING} - {"directed", "response", "reference"}), "on a number of nodes"
    )
    nodes = Network(as_network(int(given)).labels, directed=bool(session.arguments.directed))
    return _response_of(session).read(nodes)


def _saved_fit(session: Session) -> ergm.Fit:
    path = Path(session.arguments.input).expanduser()
    if path.suffix != ".ergm" and (
        path.suffix.lower() in workbooks.SUFFIXES or not zipfile.is_zipfile(path)
    ):
        problem = "is not a saved fit" if path.exists() else "is not a file"
        raise InputError(
            f"{path} {problem}. Give a file written by 'ergm fit --save', or a network and a "
            "formula."
        )
    unused = *_READING, *_FITTING, *_BAYESIAN, *_SURVEY, "coefficients"
    refuse_unused(session, unused, "on a saved fit")
    fit = ergm.load(path)
    if not isinstance(fit, ergm.Fit):
        raise InputError(f"{path} holds draws, not a fit. Write one with 'ergm fit --save'.")
    session.describe(f"Loaded {path}: a fit by {fit.method}.")
    return fit


def _check_requests(session: Session, specification: Any) -> None:
    """Find a misspelt feature, label or attribute before a long fit, not after it."""
    network, color = specification.network, session.arguments.color
    if color is not None and color not in network.attributes:
        raise InputError(
            f"--color {color!r} is not a node attribute; the network has "
            f"{listing(network.attributes, 10) or 'none'}.{suggestion(color, network.attributes)}"
        )
    TableStyle(**session.given(*TABLE_OPTIONS)).require_known(specification.names)
    if (features := session.arguments.features) is not None:
        read_features(features, specification.terms, np.random.default_rng(0))
