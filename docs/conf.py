"""Sphinx settings. The build runs the scripts in examples/ to draw the gallery."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ergm

DOCS = Path(__file__).parent

project = "ergm"
release = ergm.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build", "figures"]
html_theme = "furo"
default_role = "code"
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True


def run_example(script):
    result = subprocess.run(
        [sys.executable, "-X", "utf8", script, "figures"],
        cwd=DOCS,
        stdout=subprocess.PIPE,
        check=True,
    )
    (DOCS / "figures" / f"{script.stem}.txt").write_bytes(result.stdout)


def run_examples(app):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run_example, sorted((DOCS.parent / "examples").glob("*.py"))))


def setup(app):
    app.connect("builder-inited", run_examples)
