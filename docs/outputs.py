"""Runs the Python examples of some pages, and rewrites the output that each one shows.

A ``text`` block that directly follows a ``python`` block is its output. The tests check those.

    python docs/outputs.py docs/tutorial.md
"""

import contextlib
import io
import os
import re
import shutil
import sys
import tempfile
import types
from pathlib import Path

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.M | re.S)


def printed(text: str) -> list[str]:
    """What each example of a page prints, when all are run in order in the present folder."""
    script, found = types.ModuleType("__main__"), []
    script.__file__ = str(Path("page.py").resolve())
    # Worker processes import the script.
    Path("page.py").write_text("\n".join(each[1] for each in EXAMPLE.finditer(text)), "utf-8")
    main, sys.modules["__main__"] = sys.modules["__main__"], script
    try:
        for example in EXAMPLE.finditer(text):
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(compile(example[1], script.__file__, "exec"), vars(script))
            lines = output.getvalue().rstrip().splitlines()
            found.append("".join(f"{line.rstrip()}\n" for line in lines))
    finally:
        sys.modules["__main__"] = main
    return found


def refresh(page: Path) -> None:
    """Rewrite the outputs that a page shows."""
    text = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(ROOT / "examples", "examples")
        outputs = iter(printed(text))

    def rewritten(example: re.Match[str]) -> str:
        shown = f"```python\n{example[1]}```\n\n```text\n{next(outputs)}```\n"
        return example[0] if example[2] is None else shown

    page.write_text(EXAMPLE.sub(rewritten, text), "utf-8")


if __name__ == "__main__":
    os.environ["MPLBACKEND"] = "agg"
    for name in sys.argv[1:]:
        refresh(Path(name).resolve())
