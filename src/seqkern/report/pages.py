"""Self-contained HTML pages: pictures are inlined, and all text is escaped."""

import base64
import html
import io
import platform
import re
import warnings
from contextlib import suppress
from importlib import metadata
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_LIBRARIES = ["seqkern", "numpy", "scipy", "numba", "scikit-learn", "soundfile", "pocketsphinx", "snakemake"]


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("seqkern.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template(template).render(versions=library_versions(), **values)


def library_versions() -> dict[str, str]:
    versions = {"Python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def inline_png(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def inline_svg(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def as_svg(figure: Any) -> str:
    """With its text as text, so that the browser's fonts show labels in any script."""
    import matplotlib as mpl

    picture = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "seqkern"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format="svg", metadata={"Date": None})
    svg = picture.getvalue()
    # matplotlib names a clipping box by a hash of its corners, whose last bits differ from one run to the next.
    for number, name in enumerate(re.findall(r'<clipPath id="(\w+)"', svg)):
        svg = svg.replace(name, f"clip{number}")
    return svg


def in_a_frame(page: str) -> str:
    """The page in a frame of its own, so that its styles don't reach the notebook's."""
    return f'<iframe srcdoc="{html.escape(page)}" style="width: 100%; height: 40rem; border: 0"></iframe>'
