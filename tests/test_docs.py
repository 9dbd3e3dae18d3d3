"""The examples in the README and the manual run as written."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from ergm.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
def test_python_blocks_run(page):
    Path("page.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    assert "ergm" in runpy.run_path(str(Path("page.py").resolve()), run_name="__main__")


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
