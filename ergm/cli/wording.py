"""The library's messages, reworded for someone at a shell."""

import re
import shlex

_SWITCHES = {
    "directed=True": "--directed",
    "directed=False": "--undirected",
    "two_mode=True": "--two-mode",
    "two_mode=False": "--one-mode",
    "header=True": "--header",
    "header=False": "--no-header",
    "weight=False": "--no-weights",
    "weight=True": "--weights",
    "node_id=False": "--nodes-in-order",
    "drop_loops=True": "--drop-loops",
    "sandwich=True": "--sandwich",
}
_ADVICE = {
    "as in times=[": "with --time for each, as in [",
    "with times=[...]": "with --time",
    "Fit an ergm.NetSeries, or pass duration=, or make an ergm.TemporalModel.": (
        "Give several waves, or pass duration=."
    ),
    "Pass ergm.Layers({...}) as the network, or read one with ergm.read_layers.": (
        "Give a list with a column of relations, or further files with --layer."
    ),
    "use ergm.read_layers.": "use terms such as L(~edges, ~name).",
    "use ergm.read_series.": "use terms such as Form(~edges).",
    "ergm.read_networks with by=": "--by ",
    "or give a file for each.": "or give further files with --layer.",
    "or use ergm.read_network.": "or leave out the terms on layers.",
    "alter_ties to EgoSample": "--alter-ties",
    "compute_log_likelihood()": "--log-likelihood",
    "Pass a graph whose nodes carry it.": "Pass a node table that has it, with --nodes.",
    " Pair such options with the covariate, as in covariates={'km': (data, {'header': True})}.": (
        " These flags apply to the network only, so correct the covariate's file instead."
    ),
    "Pass keep='degrees' or 'statistics'.": "Leave out --graphs and --save.",
    " To go on from where it stood, pass this error as start=.": "",
    "Pass keep='statistics', or": "Leave out --plot, or",
}
_WITH_VALUES = (
    "nodes|layout|source|target|weight|node_id|separator|decimal|encoding|sheet|nodes_sheet|na|"
    "response|reference|relation|time|repeats|unobserved|impossible|forced|"
    "method|offsets|constraints|draws|chains|burn_in|thin|workers|taper|duration|population|ego_id"
)
# Quoted text is the user's own, so it is matched first and left as it is.
_OPTION = re.compile(
    r"""(?<![\w=])(?:'[^']*'|"[^"]*")"""
    rf"|(?<![\w.])(?P<switch>{'|'.join(_SWITCHES)})"
    rf"""|(?<![\w.(])(?P<name>{_WITH_VALUES})=(?P<value>'[^']*'|"[^"]*"|\[[^]]*\]|-?\d+(?:\.\d+)?|\.\.\.)?"""
    r"|(?<![\w.-])(?P<bare>burn_in|[xy]_range|(?<=burn_in and )thin|^offsets(?= were))\b"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def flag(name: str) -> str:
    """The flag for a keyword argument."""
    return "--" + name.replace("_", "-").replace("sheets", "sheet").replace(
        "covariates", "covariate"
    ).replace("labels", "label")


def with_flags(message: str) -> str:
    """The message with flags in place of keyword arguments.

    Examples
    --------
    >>> with_flags("Pass directed=False, or layout='edges'.")
    'Pass --undirected, or --layout edges.'
    """
    for advice, at_a_shell in _ADVICE.items():
        message = message.replace(advice, at_a_shell)
    message = re.sub(
        r"with covariates=\{'(.*?)': \.\.\.\}, or store .*", r"with --covariate \1=FILE.", message
    )
    return _OPTION.sub(_as_flag, message)


def printable(text: str) -> str:
    """The text without control characters, by which a label could command the terminal."""
    return _CONTROL.sub("\ufffd", text)


def _as_flag(match: re.Match[str]) -> str:
    if match["switch"]:
        return _SWITCHES[match["switch"]]
    if not (name := match["name"] or match["bare"]):
        return match[0]
    value = match["value"]
    if value is None or value in ("...", "[...]"):
        return flag(name)
    items = re.findall(r"""'([^']*)'|"([^"]*)"|(-?[\d.]+)""", value)
    return " ".join(f"{flag(name)} {shlex.quote(''.join(item))}" for item in items)
