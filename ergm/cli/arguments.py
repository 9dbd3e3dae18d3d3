"""The commands, their options and their help."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from ergm import __version__
from ergm.cli.wording import flag
from ergm.errors import suggestion
from ergm.reading.options import LAYOUTS, RULES

TABLE_OPTIONS = "digits", "labels", "level"
SAMPLERS = {
    "auxiliary": "AuxiliaryGibbs",
    "exact": "ExactEnumeration",
    "glauber": "Glauber",
    "independent": "Independent",
    "metropolis": "Metropolis",
    "perfect": "Perfect",
    "tempering": "Tempering",
}

_NEGATIVE_NUMBER = re.compile(r"-(inf(inity)?|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)", re.IGNORECASE)
_NETWORK = "a table (CSV, text, Excel), or a GraphML, GEXF, GML, Pajek, UCINET or R file"
_FORMULA = "the model's terms in statnet's notation, such as \"edges + nodematch('club')\""
_FIT_EXAMPLE = """ergm fit edges.csv "edges + nodematch('club')" --nodes nodes.csv"""

# For each command: what it does, and examples.
_COMMANDS = {
    "summary": (
        "count statistics of a network",
        'ergm summary edges.csv "edges + triangle + degree(0:5)"',
        """ergm summary edges.csv "nodemix('club')" --nodes nodes.csv --csv""",
    ),
    "fit": (
        "estimate a model's coefficients",
        f"{_FIT_EXAMPLE} --report fit.html",
        'ergm fit arcs.csv "edges + mutual" --directed --seed 1 --save fit.ergm',
        'ergm fit edges.csv "edges + offset(triangle)" --offsets -inf --json',
        'ergm fit waves.csv "Form(~edges + mutual) + Persist(~edges)" --directed',
        'ergm fit ties.csv "N(~edges, lm=~log(n)) + triangle" --by class --nodes pupils.csv',
        'ergm fit work.csv "L(~edges, ~work) + L(~edges, ~play) + CMBL" --layer play.csv',
        'ergm fit 500 "edges + concurrent" --targets 175 110',
    ),
    "sample": (
        "draw graphs from a model",
        "ergm sample fit.ergm --draws 10 --graphs simulated",
        "ergm sample --two-star 1000 0.25 0.25 --plot degrees.png",
        'ergm sample 30 "edges + triangle" --coefficients -2 0.1 --csv',
    ),
    "evolve": (
        "follow a network through time",
        "ergm evolve fit.ergm --steps 50 --runs 100 --plot runs.png",
        'ergm evolve 500 "Form(~edges) + Persist(~edges)" --coefficients -9 3 --steps 200 --csv',
    ),
    "gof": (
        "compare a network with graphs drawn from its fitted model",
        "ergm gof fit.ergm --report fit.html",
        'ergm gof edges.csv "edges + gwesp(0.5, fixed=TRUE)" --features "degree + distance"',
    ),
    "phase": (
        "find the phases of a two-star or subgraph-count model",
        "ergm phase --two-star 1000 0 0.55",
        'ergm phase 100 "edges + triangle" --coefficients -2 0.07 --plot phases.png',
    ),
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        settings["formatter_class"] = argparse.RawDescriptionHelpFormatter
        super().__init__(allow_abbrev=False, **settings)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"ergm: error: {message}\nSee '{self.prog} --help'.\n")


class _Once(argparse.Action):
    """Stores a value. argparse would let a second one replace it in silence."""

    def __call__(self, parser: Any, arguments: Any, value: Any, option: Any = None) -> None:
        seen = vars(arguments).setdefault("given_options", set())
        if option and option in seen:
            parser.error(f"{option} is given twice. Keep one.")
        seen.add(option)
        setattr(arguments, self.dest, value)


class _AddCovariate(argparse.Action):
    def __call__(self, parser: Any, arguments: Any, text: Any, option: Any = None) -> None:
        name, _, path = map(str.strip, text.partition("="))
        arguments.covariates = arguments.covariates or {}
        if not name or not path:
            parser.error(f"--covariate needs a name and a file, as in km=km.csv, not {text!r}.")
        if name in arguments.covariates:
            parser.error(f"Two covariates are named {name!r}. Give each its own name.")
        arguments.covariates[name] = path


class _AddLabel(argparse.Action):
    def __call__(self, parser: Any, arguments: Any, text: Any, option: Any = None) -> None:
        # A name may hold = itself, as mm[sex=F,sex=M] does.
        name, _, label = map(str.strip, text.rpartition("="))
        if not name or not label:
            parser.error(f"--label needs a name and a text, as in edges=Density, not {text!r}.")
        arguments.labels = (arguments.labels or {}) | {name: label}


def parse(words: list[str]) -> argparse.Namespace:
    """The arguments in `words`. Help and mistakes end in `SystemExit`, as in argparse."""
    top, commands = _parsers()
    if not words or words[0].startswith("-"):
        top.parse_args(words[:1] or ["--help"])
    if words[0] not in commands:
        top.error(f"There is no command {words[0]!r}.{suggestion(words[0], commands)}")
    # Without the space, argparse takes -inf and -1e-3 for options.
    rest = [f" {word}" if _NEGATIVE_NUMBER.fullmatch(word) else word for word in words[1:]]
    parser = commands[words[0]]
    arguments, unknown = parser.parse_known_intermixed_args(rest)
    if unknown and unknown[0].startswith("-"):
        known = re.findall(r"--[a-z-]+", parser.format_help())
        parser.error(f"There is no option {unknown[0]}.{suggestion(unknown[0], known)}")
    if unknown:
        parser.error(
            f"{unknown[0].strip()!r} is one argument too many. Put a formula in quotes, "
            "and name further files with --wave or --layer."
        )
    arguments.sheet = arguments.sheets[0] if len(arguments.sheets or ()) == 1 else None
    return arguments


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    top = _Parser(
        prog="ergm",
        description="Fit, check and simulate exponential random graph models.",
        epilog=f"example:\n  {_FIT_EXAMPLE} --report fit.html\n\n"
        "'ergm COMMAND --help' shows a command's options, with more examples.",
    )
    top.add_argument("--version", action="version", version=f"ergm {__version__}")
    adder = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    commands = {}
    for name, (purpose, *examples) in _COMMANDS.items():
        commands[name] = parser = adder.add_parser(
            name,
            help=purpose,
            description=f"{purpose.capitalize()}.",
            epilog="\n  ".join(["examples:", *examples]),
        )
        parser.set_defaults(command=name, seed=None, workers=None, checkpoint=None, two_star=None)
        _add_subject(parser, name)
        if name in ("fit", "gof"):
            _add_fitting(parser.add_argument_group("fitting"))
            _add_summaries(parser.add_argument_group("fitting to summaries of a network"))
            _add_table(parser.add_argument_group("the table of coefficients"))
            _add_checking(parser.add_argument_group("checking the fit"))
        elif name == "sample":
            _add_sampling(parser.add_argument_group("sampling"))
        elif name == "evolve":
            _add_evolving(parser.add_argument_group("the runs"))
        elif name == "phase":
            _add_diagram(parser.add_argument_group("the phase diagram"))
        _add_running(parser.add_argument_group("output and running"), name)
        _add_reading(parser.add_argument_group("reading files (by default, worked out from them)"))
    return top, commands


def _add_subject(parser: _Parser, command: str) -> None:
    add = parser.add_argument
    if command in ("summary", "fit"):
        parser.usage = "%(prog)s NETWORK FORMULA [options]"
        add("input", metavar="NETWORK", help=_NETWORK)
        add("formula", metavar="FORMULA", help=_FORMULA)
        return
    forms = ["SAVED_FIT", "NETWORK FORMULA"]
    explanation = f"a file written by 'ergm fit --save'; or {_NETWORK}"
    if command != "gof":
        forms[1:] = "NETWORK FORMULA --coefficients C [C ...]", "--two-star N THETA1 THETA2"
        explanation += "; or a number of nodes"
    forms = forms[:2] if command == "evolve" else forms
    parser.usage = "\n       ".join(f"%(prog)s {form} [options]" for form in forms)
    needed = None if command == "gof" else "?"
    add("input", metavar="SAVED_FIT | NETWORK", nargs=needed, help=explanation)
    add("formula", metavar="FORMULA", nargs="?", help=_FORMULA)
    if command != "gof":
        add = parser.add_argument_group("the model").add_argument
        add("--coefficients", metavar="C", nargs="+", type=float, help="one for each statistic")
        _add_constraints(add)
    if command in ("sample", "phase"):
        names = "N", "THETA1", "THETA2"
        add("--two-star", metavar=names, nargs=3, type=float, help="a two-star model on N nodes")


def _add_constraints(add: Callable[..., Any]) -> None:
    add("--constraints", metavar="FORMULA", help='limit the graphs, as in "bd(maxout=3)"')


def _add_fitting(group: Any) -> None:
    add = group.add_argument
    methods = "likelihood (default), pseudo-likelihood, or posterior draws"
    add("--method", choices=("mle", "mple", "bayes"), help=methods)
    for name, usual in ("mean", "0"), ("sd", "10"):
        text = f"for bayes: one for all coefficients, or one for each (default: {usual})"
        add(f"--prior-{name}", metavar="X", nargs="+", type=float, help=text)
    add("--posterior-draws", metavar="N", type=_count(16), help="for bayes (default: 2000)")
    add("--chains", metavar="N", type=_count(1), help="chains to run (default: 2; for bayes 4)")
    switch = {"action": "store_const", "const": True}
    add("--log-likelihood", **switch, help="compute it even for a large network")
    add("--sandwich", **switch, help="correct the errors of --method mple")
    _add_constraints(add)
    add("--offsets", metavar="C", nargs="+", type=float, help="coefficients of offset(...) terms")
    add("--taper", metavar="R", type=float, help="fit a tapered model; 2 is usual")
    add("--start", metavar="SAVED_FIT", type=_path, help="begin the search at an earlier fit")
    add("--time-limit", metavar="SECONDS", type=float, help="give up after this long")
    add("--save", metavar="FILE", type=_path, help="keep the fit, for 'ergm gof' and 'ergm sample'")


def _add_summaries(group: Any) -> None:
    add, several = group.add_argument, {"metavar": "X", "nargs": "+", "type": float}
    add("--targets", **several, help="mean statistics; NETWORK may then be a number of nodes")
    add("--duration", **several, help="the mean steps that ties last, for a process in equilibrium")
    add("--alters", metavar="FILE", help="the partners in a survey; NETWORK is then its egos")
    add("--alter-ties", metavar="FILE", help="the ties among each ego's alters")
    add("--ego-id", metavar="COLUMN", help="the column that names the ego in these tables")
    add("--survey-weights", metavar="COLUMN", help="the column of the egos' weights")
    add("--population", metavar="N", type=_count(1), help="how many people the egos stand for")


def _add_evolving(group: Any) -> None:
    add = group.add_argument
    add("--steps", metavar="N", type=_count(1), required=True, help="the waves to draw in a run")
    add("--runs", metavar="N", type=_count(1), help="independent runs (default: 1)")
    add("--monitor", metavar="FORMULA", help='what to record, such as "edges + mean.age"')
    add("--spells", metavar="FILE", type=_path, help="write each tie's onset and end, as CSV")
    add("--plot", metavar="FILE", type=_path, help="draw the statistics (.png, .pdf or .svg)")


def _add_table(group: Any) -> None:
    add = group.add_argument
    add("--digits", metavar="N", type=_count(0), help="decimal places")
    text = "what to call a coefficient; may be repeated"
    add("--label", dest="labels", metavar="NAME=TEXT", action=_AddLabel, help=text)
    add("--level", metavar="SHARE", type=float, help="add intervals, as with 0.95")


def _add_checking(group: Any) -> None:
    add = group.add_argument
    add("--report", metavar="FILE", type=_path, help="write an HTML page of tables and figures")
    add("--draws", metavar="N", type=_count(2), help="graphs to simulate (default: 100)")
    add(
        "--features",
        metavar="NAMES",
        action="append",
        help='what to compare, such as "degree + distance" or "kstar(2:3)"; may be repeated',
    )
    add("--color", metavar="ATTRIBUTE", help="the attribute that colours nodes in the report")


def _add_sampling(group: Any) -> None:
    add = group.add_argument
    add("--draws", metavar="N", type=_count(1), default=100, help="graphs to draw (default: 100)")
    add("--sampler", choices=SAMPLERS, metavar="NAME", help="%(choices)s (default: the best)")
    add("--chains", metavar="N", type=_count(1), help="chains to run (default: 2)")
    add("--burn-in", metavar="N", type=_count(0), help="sweeps to discard (default: measured)")
    add("--thin", metavar="N", type=_count(1), help="sweeps between draws (default: measured)")
    add("--graphs", metavar="FOLDER", type=_path, help="write a GraphML file for each draw")
    add("--save", metavar="FILE", type=_path, help="keep the draws, for ergm.load in Python")
    add("--plot", metavar="FILE", type=_path, help="draw the degrees (.png, .pdf or .svg)")


def _add_diagram(group: Any) -> None:
    add = group.add_argument
    add("--plot", metavar="FILE", type=_path, help="draw the diagram (.png, .pdf or .svg)")
    for axis in "xy":
        add(f"--{axis}", metavar="NAME", help=f"the coefficient on the {axis} axis")
        ends = "LOW", "HIGH"
        add(f"--{axis}-range", metavar=ends, nargs=2, type=float, help="the ends of that axis")


def _add_running(group: Any, command: str) -> None:
    add, formats = group.add_argument, group.add_mutually_exclusive_group()
    for name in ("json", "csv"):
        text = f"print {name.upper()}, not a table"
        formats.add_argument(flag(name), dest="format", action="store_const", const=name, help=text)
    if command in ("fit", "gof", "sample", "evolve"):
        add("--seed", metavar="N", type=_count(0), help="makes the run repeatable")
        add("--workers", metavar="N", type=_count(1), help="threads (default: one for each core)")
    if command in ("fit", "gof", "sample"):
        add("--checkpoint", metavar="FOLDER", type=_path, help="lets a stopped run resume")
    add("-q", "--quiet", action="store_true", help="show only results, warnings and errors")
    add("--traceback", action="store_true", help="show where an error arose, for a bug report")


def _add_reading(group: Any) -> None:
    add = group.add_argument
    add("--nodes", metavar="FILE", help="a table of all nodes and their attributes")
    text = "the next wave of a series whose first is NETWORK; may be repeated"
    add("--wave", metavar="FILE", action="append", help=text)
    text = "a further relation, named as its file is, beside that in NETWORK; may be repeated"
    add("--layer", metavar="FILE", action="append", help=text)
    text = "a layer whose ties have no direction, where the others' have; may be repeated"
    add("--undirected-layer", metavar="NAME", action="append", help=text)
    add("--by", metavar="COLUMN", help="the column that tells many networks apart")
    text = "values for pairs of nodes, for edgecov('NAME'); may be repeated"
    add("--covariate", dest="covariates", metavar="NAME=FILE", action=_AddCovariate, help=text)
    for name, yes, opposite, no in (
        ("directed", "ties have a direction", "--undirected", "they have none"),
        ("two_mode", "ties join two kinds of node", "--one-mode", "nodes are of one kind"),
        ("header", "the first row holds headings", "--no-header", "it holds data"),
    ):
        either = group.add_mutually_exclusive_group().add_argument
        either(flag(name), action="store_const", const=True, help=yes)
        either(opposite, dest=name, action="store_const", const=False, help=no)
    add("--layout", choices=LAYOUTS, help="what the network's file holds")
    column = {"metavar": "COLUMN", "type": _column}
    add("--source", **column, help="the column of senders, by heading or by position from 0")
    add("--target", **column, action="append", help="the column of receivers; may be repeated")
    either = group.add_mutually_exclusive_group().add_argument
    either("--weight", **column, help="the column of weights, in which 0 is no tie")
    either("--no-weights", dest="weight", action="store_const", const=False, help="ignore weights")
    either(
        "--weights",
        dest="weight",
        action="store_const",
        const=True,
        help="values such as 9 and 10 are no codes",
    )
    add("--response", metavar="NAME", help="model the ties' values: their column or attribute")
    text = "what values are possible: Poisson, Geometric, 'Binomial(3)', 'DiscUnif(0, 5)', "
    add("--reference", metavar="LAW", help=text + "'Unif(0, 1)' or StdNormal")
    several = {"metavar": "VALUE", "action": "append"}
    add("--relation", **several, help="which of several relations to read, or 'all'")
    add("--time", **several, help="which wave or time to read, or 'all'; for a series, each wave")
    add("--repeats", choices=RULES, help="how to combine the weights of a repeated tie")
    for name, state in (
        ("unobserved", "were not observed"),
        ("impossible", "cannot be tied"),
        ("forced", "must be tied"),
    ):
        add(
            flag(name),
            metavar="CODE",
            action="append",
            type=float,
            help=f"marks dyads that {state}",
        )
    either = group.add_mutually_exclusive_group().add_argument
    either("--node-id", **column, help="the column of labels in the node table")
    either(
        "--nodes-in-order",
        dest="node_id",
        action="store_const",
        const=False,
        help="its rows are the nodes in their order",
    )
    add("--separator", metavar="CHARACTER", type=_separator, help="between cells, or 'tab'")
    add("--decimal", metavar="MARK", choices=(".", ","), help="'.' or ','")
    add("--encoding", metavar="NAME", help="of text files, such as shift_jis")
    text = "the sheet of a workbook, or the R object, with the ties; one for each layer or wave"
    add("--sheet", dest="sheets", metavar="NAME", action="append", help=text)
    add("--nodes-sheet", metavar="NAME", help="the one with the nodes")
    add(
        "--na",
        metavar="WORD",
        nargs="+",
        action="extend",
        type=str.strip,
        help="words for a missing value",
    )
    add("--drop-loops", action="store_const", const=True, help="leave out self-loops")


def _count(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if text.isdecimal() and int(text) >= least:
            return int(text)
        raise argparse.ArgumentTypeError(
            f"must be a whole number of at least {least}, not {text.strip()!r}"
        )

    return count


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _column(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _separator(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
