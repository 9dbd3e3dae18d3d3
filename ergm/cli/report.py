"""The report of a command, with what it takes to repeat the run."""

import hashlib
import shlex
from pathlib import Path

import ergm
from ergm.cli.arguments import TABLE_OPTIONS
from ergm.cli.destinations import write
from ergm.cli.session import Session
from ergm.cli.wording import with_flags
from ergm.reporting.tables import Table
lazy from ergm.diagnostics.gof import GoodnessOfFit
lazy from ergm.plots.report import Page, facts


def origin_of(session: Session) -> tuple[Table, str]:
    """The facts of the run, and its command.

    Take them as the run starts, since the files may be edited during a long fit.
    """
    seed = ["--seed", str(session.seed)] if session.arguments.seed is None else []
    # A pipe can be read only once.
    sums = [(f"SHA-256 of {path}", _checksum(path)) for path in session.inputs if path.is_file()]
    command = " ".join(map(_quoted, ["ergm", *session.words, *seed]))
    return facts(("Seed", str(session.seed)), *sums), command


def write_report(
    session: Session, origin: tuple[Table, str], fit: ergm.Fit, goodness: GoodnessOfFit | None
) -> None:
    """Write the page of ``--report``."""
    arguments, style = session.arguments, session.given(*TABLE_OPTIONS)
    page = Page(
        fit,
        goodness,
        style,
        arguments.color,
        session.running,
        *origin,
        formula=arguments.formula,
        description=session.description,
        alerts=session.warnings,
        reword=with_flags,
    )
    write(session, arguments.report, page.contents())


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _quoted(word: str) -> str:
    """One word for a shell. Double quotes keep a formula readable, where they are safe."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)
