"""Reading every file of a listing once, to measure it and to find what can't be used."""

from collections import Counter

from seqkern.data.listing import Listing
from seqkern.io.measuring import measure_files


def scan(listing: Listing) -> None:
    """Add the measured columns to each row, and `_n_features` (0 for audio). Reject the unusable rows."""
    listing.sources += {row["path"] for row in listing.rows}  # unusable ones too: they may be mended
    measure_files(listing.rows)
    listing.reject(lambda row: row.get("_fault"))
    listing.synthetic = any(row.get("_synthetic") for row in listing.rows)
    if widths := Counter(row["_n_features"] for row in listing.rows):
        usual = widths.most_common(1)[0][0]
        listing.reject(lambda row: _other_kind(row["_n_features"], usual))


def _other_kind(n_features: int, usual: int) -> str | None:
    found, expected = (f"frames of dimension {n}" if n else "audio" for n in (n_features, usual))
    return None if n_features == usual else f"holds {found}, where most hold {expected}."
