"""What each command does."""

from collections.abc import Callable
from typing import Any

import attrs
lazy import pandas as pd

import ergm
from ergm.cli.arguments import SAMPLERS, TABLE_OPTIONS
from ergm.cli.destinations import write_picture
from ergm.cli.evolving import evolve
from ergm.cli.printing import Record, show
from ergm.cli.report import origin_of, write_report
from ergm.cli.session import Session
from ergm.cli.subjects import fit_of, model_of, network_of, refuse_unused
from ergm.cli.wording import with_flags
from ergm.errors import ErgmError
from ergm.reporting.tables import Blocks, Table, decimals, distinct, number
lazy from ergm.diagnostics.gof import GoodnessOfFit


def summary(session: Session) -> None:
    """``ergm summary``."""
    values = ergm.summary(network_of(session), session.arguments.formula)
    table = Table([(name, _exact(value)) for name, value in values.items()], ("", "Value"))
    rows = _records(values.to_frame("value"), "statistic")
    show(session, Blocks([table]), rows, {"statistics": rows})


def fit(session: Session) -> None:
    """``ergm fit``."""
    origin = origin_of(session) if session.arguments.report else None
    if origin is None:
        refuse_unused(session, ("draws", "features", "color"), "without --report")
    fitted = _fit_and_save(session)
    if origin or fitted.estimate.trace is not None or session.arguments.sandwich:
        session.announce_seed()
    table = fitted.summary(**session.given(*TABLE_OPTIONS))
    document = {**_fit_document(fitted, table.table), "seed": session.seed}
    show(session, Blocks.of(table, with_flags), document["coefficients"], document)
    if origin:
        goodness = None
        try:
            goodness = _goodness(session, fitted)
        except ErgmError as error:
            session.warn(f"Goodness of fit could not be checked. {error}")
        write_report(session, origin, fitted, goodness)


def gof(session: Session) -> None:
    """``ergm gof``."""
    origin = origin_of(session) if session.arguments.report else None
    if origin is None:
        refuse_unused(session, ["color", *TABLE_OPTIONS], "without --report")
    fitted = _fit_and_save(session)
    goodness = _goodness(session, fitted)
    session.announce_seed()
    tables = {name: _records(goodness[name], "label") for name in goodness}
    rows = [{"feature": name, **row} for name, table in tables.items() for row in table]
    document = {"features": tables, "notes": goodness.notes, "seed": session.seed}
    if goodness.by_network:
        document["networks"] = _records(goodness.networks, "network")
    show(session, Blocks.of(goodness, with_flags), rows, document)
    if origin:
        write_report(session, origin, fitted, goodness)


def sample(session: Session) -> None:
    """``ergm sample``."""
    arguments, subject = session.arguments, model_of(session)
    options = session.given("draws", "chains", "burn_in", "thin") | session.running
    if arguments.sampler is not None:
        options["sampler"] = getattr(ergm, SAMPLERS[arguments.sampler])()
    options["keep"] = "degrees" if arguments.plot else "statistics"
    if arguments.graphs or arguments.save:
        options["keep"] = "graphs"
    if isinstance(subject, ergm.Fit):
        draws = subject.simulate(**options)
    else:
        draws = ergm.sample(subject, **options)
    session.announce_seed()
    _save(session, draws)
    if arguments.graphs:
        written = draws.to_graphml(arguments.graphs)
        session.say(f"Wrote {len(written):,} GraphML files to {arguments.graphs}")
    if arguments.plot:
        write_picture(session, ergm.plots.degrees(draws))
    _show_draws(session, draws)


def phase(session: Session) -> None:
    """``ergm phase``."""
    axes = "x", "y", "x_range", "y_range"
    if session.arguments.plot is None:
        refuse_unused(session, axes, "without --plot")
    subject = model_of(session)
    model = subject.model if isinstance(subject, ergm.Fit) else subject
    diagram = session.arguments.plot and ergm.phase_diagram(model, **session.given(*axes))
    if isinstance(model, ergm.TwoStarModel):
        _show_two_star_phase(session, model)
    else:
        _show_mean_field(session, model.mean_field)
    if diagram:
        write_picture(session, ergm.plots.phase_diagram(diagram))


COMMANDS: dict[str, Callable[[Session], None]] = {
    command.__name__: command for command in (summary, fit, gof, sample, evolve, phase)
}


def _fit_and_save(session: Session) -> ergm.Fit:
    if session.arguments.method in ("mple", "bayes"):
        refuse_unused(session, ["log_likelihood"], f"with --method {session.arguments.method}")
    fitted = fit_of(session)
    if session.arguments.log_likelihood:
        fitted.compute_log_likelihood(**{k: v for k, v in session.running.items() if k != "rng"})
    _save(session, fitted)
    return fitted


def _save(session: Session, result: ergm.Fit | ergm.Draws) -> None:
    if (path := session.arguments.save) is not None:
        result.save(path)
        session.say(f"Wrote {path}")


def _goodness(session: Session, fitted: ergm.Fit) -> GoodnessOfFit:
    return fitted.gof(**session.given("features", "draws"), **session.running)


def _fit_document(fitted: ergm.Fit, table: pd.DataFrame) -> dict[str, Any]:
    network, known = fitted.network, fitted.estimate.known_likelihood is not None
    measures = "log_likelihood", "log_likelihood_se", "aic", "bic"
    sampled, nodes = fitted.estimate.trace is not None, network.actor_count
    chains = fitted.ess.to_frame("ess").assign(r_hat=fitted.r_hat.to_numpy()) if sampled else None
    return {
        "method": fitted.method,
        "network": {"kind": network.kind, "nodes": nodes, "edges": len(network.edges)},
        **({"layers": [layer.name for layer in network.layers]} if network.layers else {}),
        **(
            {"response": network.response, "reference": str(network.reference)}
            if network.is_valued
            else {}
        ),
        "coefficients": _records(table, "term"),
        **{name: getattr(fitted, name) if known else None for name in measures},
        "degrees_of_freedom": fitted.degrees_of_freedom,
        "diagnostics": [] if chains is None else _records(chains, "statistic"),
        "notes": list(map(with_flags, fitted.notes)),
    }


def _show_draws(session: Session, draws: ergm.Draws) -> None:
    values, network = draws.statistics, draws.model.network
    chains = [chain for chain, length in enumerate(draws.chain_lengths) for _ in range(length)]
    names = distinct(["draw", "chain", *values.columns])
    rows = [dict(zip(names, [k, chains[k], *row])) for k, row in enumerate(values.to_numpy())]
    settings = {
        "sampler": type(draws.sampler).__name__,
        "chains": len(draws.chain_lengths),
        "burn_in": draws.burn_in,
        "thin": draws.thin,
    }
    facts = [
        ("Draws", f"{len(draws):,} graphs on {network.actor_count:,} nodes"),
        (
            "Sampler",
            "{sampler}, {chains} chains, burn-in {burn_in:,}, thin {thin:,}".format(**settings),
        ),
        ("Mean density", number(draws.densities.mean())),
    ]
    columns = {
        "": values.columns,
        "Mean": map(number, values.mean()),
        "SD": map(number, values.std()),
    }
    if min(draws.chain_lengths) >= 4:
        columns["ESS"] = (decimals(size, 0) for size in draws.ess)
        columns["R-hat"] = (decimals(ratio, 3) for ratio in draws.r_hat)
    text = Blocks([Table(facts), Table(list(zip(*columns.values())), list(columns))])
    show(session, text, rows, {**settings, "seed": session.seed, "draws": rows})


def _show_two_star_phase(session: Session, model: ergm.TwoStarModel) -> None:
    found = model.phase
    facts = [
        ("Model", f"two-star, θ1 = {model.theta1:g}, θ2 = {model.theta2:g}, as n grows"),
        ("Regime", f"{found.regime} (domain {found.domain})"),
        ("Limiting density", " and ".join(map(number, found.densities))),
    ]
    wells = [(density, True) for density in found.densities]
    if found.metastable_density is not None:
        facts.append(("Metastable density", number(found.metastable_density)))
        wells.append((found.metastable_density, False))
    rows = [{"regime": found.regime, "density": p, "dominant": top} for p, top in sorted(wells)]
    document = {"theta1": model.theta1, "theta2": model.theta2, **attrs.asdict(found)}
    show(session, Blocks([Table(facts)]), rows, document)


def _show_mean_field(session: Session, theory: ergm.MeanField) -> None:
    points = theory.fixed_points
    rows = [{**attrs.asdict(point), "stable": point.stable} for point in points]
    cells = [
        (number(p.density), number(p.slope), decimals(p.log_weight), "yes" if p.stable else "no")
        for p in points
    ]
    table = Table(cells, ("Density", "Slope", "Log weight", "Stable"), title="Fixed points")
    document = {
        "regime": theory.regime,
        "density": theory.density,
        "free_energy": theory.free_energy,
        "fixed_points": rows,
        "notes": [theory.caveat] if theory.caveat else [],
    }
    show(session, Blocks([theory.describe(), table]), rows, document)


def _records(table: pd.DataFrame, index: str) -> list[Record]:
    return [{index: label, **row} for label, row in zip(table.index, table.to_dict("records"))]


def _exact(value: float) -> str:
    return decimals(value, 0) if value.is_integer() and abs(value) < 2**53 else number(value, 7)
