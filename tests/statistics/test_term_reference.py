import runpy
from pathlib import Path


def test_the_term_reference_is_up_to_date():
    generator = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "generate_terms.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "run docs/generate_terms.py"
