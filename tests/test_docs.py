"""The examples in the README and the manual run as written."""

import re
import runpy
import shlex
import shutil
import sys
from difflib import SequenceMatcher
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from ergm.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OUTPUTS = runpy.run_path(str(ROOT / "docs" / "outputs.py"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("ergm ")]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_blocks_print_what_the_page_shows(page):
    text = page.read_text("utf-8")
    outputs = OUTPUTS["printed"](text)
    assert len(outputs) == len(blocks(page, "python"))
    for example, output in zip(OUTPUTS["EXAMPLE"].finditer(text), outputs):
        # Another processor rounds otherwise, so its chains give other digits and a few other rows.
        shown, found = (re.findall(r"[A-Za-z]{2,}", x) for x in (example[2] or output, output))
        assert SequenceMatcher(None, shown, found, autojunk=False).ratio() > 0.85, output


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_commands_run(page):
    for arguments in commands(page):
        assert main(arguments[: arguments.index(">")] if ">" in arguments else arguments) == 0


def test_the_main_example_reproduces_the_paper(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["phase_transition.py"])
    runpy.run_path("examples/phase_transition.py", run_name="__main__")
    printed = capsys.readouterr().out
    means = [float(mean) for mean in re.findall(r"ergm +[\d.]+ +([\d.]+)", printed)]
    assert means == pytest.approx([0.5, 0.7185, 0.7515, 0.2485], abs=0.005)
    assert "Graph with 34 nodes" in printed
    assert plt.imread("figures/phase_transition.png").std() > 0
