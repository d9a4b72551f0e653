"""Sphinx's settings. The sources start at the repository's top, so a link that works on GitHub works here too."""

from importlib import metadata
from pathlib import Path

project = "seqkern"
release = metadata.version(project)
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_copybutton",
]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "results/reference/*/*.md"]
# Folders that are left out here are not even searched, and some are large.
exclude_patterns = [".*", "site", "results/cache", "docs/sphinx/templates"]
myst_heading_anchors = 3
# Curly quotes and long dashes would spoil the options that the text names.
smartquotes = False

templates_path = ["templates"]
default_role = "literal"
add_module_names = False
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "inherited-members": "BaseEstimator"}
numpydoc_show_class_members = False

html_theme = "furo"
html_title = f"seqkern {release}"
html_additional_pages = {"index": "index.html"}
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
# The button copies commands without their prompts and their output.
copybutton_exclude = ".linenos, .gp, .go"


def add_navigation(app, name, source):
    """Add what only Sphinx understands, which GitHub would show as stray text."""
    if name == root_doc:
        source[0] += (Path(app.confdir) / "contents.txt").read_text(encoding="utf-8")
    elif name.startswith("results/"):
        # A table starts with its caption in bold, and a page needs a heading.
        caption, _, rest = source[0].partition("\n")
        source[0] = f"---\norphan: true\n---\n# {caption.strip('*')}\n{rest}"


def skip_foreign_members(app, what, name, member, skip, options):
    """scikit-learn documents the methods that come from it, with links that lead nowhere here."""
    module = getattr(getattr(member, "fget", member), "__module__", None) or ""
    return True if module.startswith("sklearn") else None


def setup(app):
    app.connect("source-read", add_navigation)
    app.connect("autodoc-skip-member", skip_foreign_members)
