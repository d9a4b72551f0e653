"""A sequence while it is being listed and measured: a row of what will be a corpus's table."""

from typing import Any, TypeAlias

# Column to value. Only `path` is always there; `start`, `end`, `vowel_onset` and `item` are numbers. Keys that
# start with an underscore don't reach the table.
Row: TypeAlias = dict[str, Any]

DIGEST_LENGTH = 32
# Which channel of a recording is meant, from 0. Without it, they are mixed.
CHANNEL = "audio_channel"
# A long table's own name for a sequence.
SEQUENCE_ID = "sequence_id"

# The corpus's own columns, which no manifest shows. No column of a user's has a space in its name.
SKETCH = "sketched as"
READING = "read as"
KEPT_SILENT = "kept silent"
TIE = "tied with"
COHORT = "adapted by"
STRATUM = "spread by"
EVENTS = "annotated with"
FOLD_GROUP = "held out with"
OWN_COLUMNS = (SKETCH, READING, KEPT_SILENT, TIE, COHORT, STRATUM, EVENTS, FOLD_GROUP)
