"""Unusable sequences, grouped by cause, each group after its remedy."""

import re
from collections import defaultdict

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.data.listing import Listing

_SHOWN_IN_A_REFUSAL, _SHOWN_AS_SKIPPED, _MOST_CAUSES = 5, 100, 25
_REMEDIES = {
    "missing.": "Paths were taken from {root}. A manifest's can start elsewhere, with --audio-root.",
    "silent.": "If silence is a class, pass --keep-silent.",
    "has no label.": "Label them, or leave them out with --where 'label!='.",
    "the recording ends at": (
        "Times are taken for seconds. Pass --time-unit ms or --time-unit samples if they are not, or "
        "--ignore-column with each time's column if the files are already cut."
    ),
    "its split is": "Put numbered parts in a column called fold, or pass --ignore-column split.",
}


def settle_problems(listing: Listing, skip_unusable: bool) -> None:
    """Refuse a listing that has problems, or note them if they are to be skipped."""
    count, total = len(listing.problems), len(listing.problems) + len(listing.rows)
    if total == 0:
        raise SeqkernError(f"{listing.title} holds no sequences.")
    if not count:
        return
    if listing.rows and skip_unusable:
        listing.notes.append(
            f"Skipped {count:,} of {total:,} as unusable:\n{_grouped(listing, _SHOWN_AS_SKIPPED)}"
        )
        if lost := listing.rejected_labels - {"", *(row["label"] for row in listing.rows)}:
            listing.notes.append(f"That leaves nothing of these classes: {some(sorted(lost))}.")
        return
    advice = " Mend them, or pass --skip-unusable to go on without them." if listing.rows else ""
    raise SeqkernError(
        f"{listing.title}: {count:,} of {total:,} can't be used.{advice}\n{_grouped(listing, _SHOWN_IN_A_REFUSAL)}"
    )


def _grouped(listing: Listing, most: int) -> str:
    groups = defaultdict(list)
    for problem in listing.problems:
        cause = problem.partition(": ")[2]
        known = next((start for start in _REMEDIES if f": {start}" in problem), None)
        # Causes that differ only in a value count as one.
        groups[known or re.sub(r"(?<= is )\S+|[\d.,]+", "", cause)[:40]].append(problem)
    parts = []
    for cause, problems in groups.items():
        remedy = [_REMEDIES[cause].format(root=listing.root)] if cause in _REMEDIES else []
        parts.append("\n".join([*remedy, "  " + some(problems, most, "\n  ")]))
    # Those with no remedy of their own come first, under the general one.
    parts.sort(key=lambda part: not part.startswith(" "))
    return some(parts, _MOST_CAUSES, "\n").encode(errors="backslashreplace").decode()
