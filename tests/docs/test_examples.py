"""Runs the manual. It takes minutes, so only `pytest -m manual` does."""

import ast
import re
import runpy
import shlex
import textwrap
from pathlib import Path

import pytest
from matplotlib import pyplot
from typer.testing import CliRunner

from spikeising.cli import app

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(python|sh|bash|shell)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
# The paper's searches take hours. Cut short, they still use every option and write every file.
SEARCHES = ("sample-complexity", "penalty-sweep", "active-learning")
SHORT_SEARCH = ["--streak", "1", "--max-samples", "1000"]

provide = runpy.run_path(str(Path(__file__).with_name("example_files.py")))["provide"]


def commands(block):
    """The arguments of each `spikeising` command. `.ci/run` covers those that install."""
    for line in block.replace("\\\n", " ").splitlines():
        for part in line.split("&&"):
            words = shlex.split(part, comments=True)
            if words[:1] == ["spikeising"]:
                yield words[1:]


def run_command(words, folder, request):
    arguments = []
    for earlier, word in zip(["", *words], words, strict=False):
        if earlier == "--scheduler":
            word = request.getfixturevalue("dask_scheduler")
        elif earlier not in ("-o", "--output"):
            provide(word, folder)
        arguments += sorted(path.name for path in folder.glob(word)) if "*" in word else [word]
    if set(words) & set(SEARCHES):
        arguments += SHORT_SEARCH
    outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
    if outcome.exit_code:
        raise AssertionError(f"spikeising {shlex.join(words)}\n{outcome.output}")


def run_python(block, folder, variables):
    tree = ast.parse(textwrap.dedent(block))
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    written = [c.args[0] for c in calls if getattr(c.func, "attr", "") in ("save", "write")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in written:
            provide(node.value, folder)
    exec(compile(tree, "<example>", "exec"), variables)


def run_page(text, folder, request):
    variables = {"__name__": "__main__"}
    for language, block in BLOCK.findall(text):
        if language == "python":
            run_python(block, folder, variables)
            pyplot.close("all")
        else:
            for words in commands(block):
                run_command(words, folder, request)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    return tmp_path


@pytest.mark.manual
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_the_examples_of_a_page_run(page, folder, request):
    run_page(page.read_text("utf-8"), folder, request)


@pytest.mark.parametrize(
    ("example", "error"),
    [
        ("```sh\npip list && spikeising info recording.h5 --no-such-option\n```", AssertionError),
        ("```python\nimport spikeising as si\nsi.no_such_name\n```", AttributeError),
    ],
)
def test_a_wrong_example_fails(example, error, folder, request):
    with pytest.raises(error, match=r"no.such"):
        run_page(example, folder, request)
