"""What MkDocs needs to make a site of pages that are written to be read in the repository."""

import re
from importlib import import_module
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE_DOCS = ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "CITATION.cff", "notebooks/*.ipynb")


def on_config(config):
    """Put the pages that the navigation does not list into the manual."""
    listed = str(config.nav)
    manual = next(section["Manual"] for section in config.nav if "Manual" in section)
    pages = sorted(page.name for page in (ROOT / "docs").glob("*.md"))
    manual += [page for page in pages if repr(page) not in listed]


def on_files(files, config):
    """Add the files outside docs/ that pages link to. The README is the home page."""
    for pattern in OUTSIDE_DOCS:
        for path in sorted(ROOT.glob(pattern)):
            name = path.relative_to(ROOT).as_posix().replace("README.md", "index.md")
            files.append(File.generated(config, name, abs_src_path=str(path)))


def on_page_markdown(markdown, **_):
    """Mend the links into and out of docs/, and expand `::: module.*` to the module's `__all__`."""
    markdown = re.sub(r"\]\((docs/|\.\./(?=notebooks/|[A-Z]))", "](", markdown)
    markdown = markdown.replace("](README.md", "](index.md")
    return re.sub(r"^::: ([\w.]+)\.\*$", _public_names, markdown, flags=re.MULTILINE)


def _public_names(found):
    module = import_module(found[1])
    homes = (getattr(module, name) for name in module.__all__)
    return "\n\n".join(f"::: {home.__module__}.{home.__name__}" for home in homes if callable(home))
