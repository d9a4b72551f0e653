"""Align the published AN4 with PocketSphinx, and write the E-set letters' times that the package carries."""

import json

from seqkern.corpus.listing import walk
from seqkern.datasets.alignment import E_SET, align, question_key
from seqkern.datasets.an4 import AN4, KNOWN_TIMES, spelled
from seqkern.datasets.published import find_copy
from seqkern.io.archives import unpacked
from seqkern.io.files import write_text


def main() -> None:
    copy = find_copy(AN4)
    recordings, dictionary, _ = spelled(walk(copy if copy.is_dir() else unpacked(copy)))
    lines = [
        f'"{question_key(recording, dictionary)}": {json.dumps([word for word in words if word.text in E_SET])}'
        for recording, words in zip(recordings, align(recordings, dictionary), strict=True)
    ]
    write_text(KNOWN_TIMES, "{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
