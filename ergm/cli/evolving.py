"""``ergm evolve``."""

import io

import ergm
from ergm.cli.destinations import write, write_picture
from ergm.cli.printing import show, write_csv
from ergm.cli.session import Session
from ergm.cli.subjects import model_of
from ergm.reporting.tables import Blocks, Table, distinct, number

_STEPS_SHOWN = 10


def evolve(session: Session) -> None:
    """``ergm evolve``."""
    arguments, subject = session.arguments, model_of(session)
    model = subject.model if isinstance(subject, ergm.Fit) else subject
    options = session.given("runs", "monitor") | session.running
    keep = "ties" if arguments.spells else "statistics"
    result = ergm.evolve(model, arguments.steps, keep=keep, **options)  # type: ignore[arg-type]
    session.announce_seed()
    if arguments.spells:
        tables = (result.spells(run).to_dict("records") for run in range(len(result)))
        spells = [{"run": run, **row} for run, table in enumerate(tables) for row in table]
        write_csv(text := io.StringIO(), ["run", "source", "target", "onset", "end"], spells)
        write(session, arguments.spells, text.getvalue().encode("utf-8", "backslashreplace"))
    if arguments.plot:
        write_picture(session, ergm.plots.evolution(result))
    table = result.statistics
    names = distinct(["run", "step", *table.columns])
    rows = [dict(zip(names, [*key, *row])) for key, row in zip(table.index, table.to_numpy())]
    means, stride = table.groupby("step").mean(), -(-arguments.steps // _STEPS_SHOWN)
    shown = means.loc[[*range(0, arguments.steps, stride), arguments.steps]]
    cells = [(f"{step:,}", *map(number, row)) for step, row in zip(shown.index, shown.to_numpy())]
    title = f"Means over {len(result):,} runs" if len(result) > 1 else "One run"
    text_table = Table(cells, ["Step", *table.columns], title=title)
    show(session, Blocks([text_table]), rows, {"seed": session.seed, "steps": rows})
