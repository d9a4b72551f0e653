"""Find, check and list a corpus."""

import json
from pathlib import Path
from typing import Any

from seqkern.corpora.loading import load_corpus
from seqkern.corpora.options import DataOptions
from seqkern.files import write_text
from seqkern.planning.keys import file_states


def run(spec: dict[str, Any], outputs: list[Path]) -> None:
    corpus = load_corpus(spec["data"], DataOptions(isolet=spec["isolet"]))
    print(corpus.describe())
    # The next run compares these, and reads the corpus again if a recording was replaced.
    write_text(outputs[0].with_suffix(".sources"), json.dumps(file_states(corpus.sources)))
    corpus.save(outputs[0])
