"""Showing a report in a notebook."""

import html


def in_a_frame(page: str) -> str:
    """The page in a frame of its own, so that its styles don't reach the notebook's."""
    return f'<iframe srcdoc="{html.escape(page)}" style="width: 100%; height: 40rem; border: 0"></iframe>'
