"""One run of a command: what it was asked, and what it has said."""

import sys
from argparse import Namespace
from functools import cached_property
from pathlib import Path
from typing import Any
lazy import secrets

from ergm.cli.wording import printable, with_flags
lazy from ergm.runtime.checkpoint import Checkpoint


class Session:
    """The words and the parsed arguments of a command line, and the messages that it led to.

    Attributes
    ----------
    description
        What the reader said about the network.
    """

    def __init__(self, words: list[str], arguments: Namespace) -> None:
        self.words, self.arguments = words, arguments
        self.description = ""
        self.warnings: list[str] = []
        self.pipe_closed = False
        # --quiet replaces sys.stderr, but warnings and errors must still be seen.
        self._errors = sys.stderr

    @cached_property
    def seed(self) -> int:
        """The seed that was given; or else the checkpoint's, or one drawn for this run."""
        if self.arguments.seed is not None:
            return self.arguments.seed
        if self.arguments.checkpoint is None:
            return secrets.randbelow(10**9)
        return Checkpoint.open(self.arguments.checkpoint).seed()

    @property
    def inputs(self) -> list[Path]:
        """The files that the command reads."""
        given = (
            self.arguments.input,
            *self.given("nodes", "alters", "alter_ties").values(),
            *(self.arguments.wave or ()),
            *(self.arguments.layer or ()),
            *(self.arguments.covariates or {}).values(),
        )
        paths = (Path(name).expanduser() for name in given if name is not None)
        return [path for path in paths if path.exists()]

    @property
    def running(self) -> dict[str, Any]:
        """The options that every long job of the library takes."""
        arguments = self.arguments
        options = {"rng": self.seed, "workers": arguments.workers, "progress": not arguments.quiet}
        return options | self.given("checkpoint")

    def given(self, *names: str) -> dict[str, Any]:
        """Those of the named arguments that are on the command line."""
        values = {name: getattr(self.arguments, name, None) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    def say(self, message: str) -> None:
        """Tell the user how the run is going, unless asked to be quiet."""
        print(printable(message), file=sys.stderr)

    def describe(self, description: str) -> None:
        """Say what was read, and keep that for the report."""
        self.description = with_flags(description)
        self.say(self.description)

    def announce_seed(self) -> None:
        """Say how to repeat a random result."""
        if self.arguments.seed is None:
            self.say(f"To repeat this run, add --seed {self.seed}")

    def warn(self, message: str) -> None:
        """Show a warning once, and keep it for the report."""
        if with_flags(message) not in self.warnings:
            self.warnings.append(with_flags(message))
            self.complain(f"warning: {message}")

    def complain(self, message: str) -> None:
        """Write to standard error, even when asked to be quiet."""
        print(f"ergm: {printable(with_flags(message))}", file=self._errors)
