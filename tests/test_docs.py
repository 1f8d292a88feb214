"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from splinefit_gui.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_of(text):
    """A page's Python runs as one program, since each example may go on from the last."""
    blocks = re.findall(r"```(console|python)\n(.*?)```", text, re.DOTALL)
    python = "".join(code for language, code in blocks if language == "python")
    return [block for block in blocks if block[0] == "console"] + [("python", python)] * bool(python)


EXAMPLES = [block for page in PAGES for block in examples_of(page.read_text(encoding="utf-8"))]
FIRST_RELEASE = "5322110"


def released_examples():
    """None where the checkout lacks its history."""
    for name in ("README.md", *(f"docs/{page}.md" for page in ("scripting", "exports", "files", "choosing", "tour"))):
        if shutil.which("git"):
            shown = subprocess.run(["git", "show", f"{FIRST_RELEASE}:{name}"], cwd=ROOT, capture_output=True)
            yield from examples_of(shown.stdout.decode())


EXAMPLES += [pytest.param(*block, marks=pytest.mark.thorough) for block in released_examples()]


@pytest.mark.parametrize(("language", "code"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_runs(language, code, tmp_path, monkeypatch, random, request):
    if re.search(r"\.(pdf|html)\b", code):  # a report would make an application with no screen, for all later tests
        request.getfixturevalue("application")
    monkeypatch.chdir(tmp_path)
    a, b = random.random((2, 90))
    np.savetxt(
        "data.csv",
        np.column_stack([a, b, a + b * b + random.normal(0, 0.01, 90)]),
        delimiter=",",
        header="a,b,c",
        comments="",
    )
    if language == "python":
        Path("example.py").write_text(code, encoding="utf-8")
        assert runpy.run_path("example.py")["result"].report["verdict"] == "good"
    else:
        assert [line for line in code.splitlines() if main(shlex.split(line)[1:])] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
