"""The job that finds, checks and lists a corpus."""

import json
from pathlib import Path
from typing import Any

from seqkern.core.keys import file_states
from seqkern.corpus.corpus import save_corpus
from seqkern.corpus.groups import with_cohorts
from seqkern.corpus.loader import load_corpus
from seqkern.io.files import write_text


def prepare_corpus(spec: dict[str, Any], listing: Path) -> None:
    corpus = load_corpus(spec["data"], isolet=spec["isolet"])
    if corpus.name.lower() in ("manifest", "metadata", "labels"):  # which says nothing in a verdict
        corpus.title = f"{Path(spec['data']).parent.name}/{corpus.title}"
    corpus = with_cohorts(corpus, spec["cohorts"]) if spec["cohorts"] else corpus
    print(corpus.describe())
    # The next run compares these, and reads the corpus again if a recording was replaced.
    write_text(listing.with_suffix(".sources"), json.dumps(file_states(corpus.sources)))
    save_corpus(corpus, listing)
