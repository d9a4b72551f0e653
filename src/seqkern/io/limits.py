"""Sizes past which input is refused before it is read. The limits on one sound are in audio.py."""

MAX_ROWS = 1_000_000  # sequences in a corpus, lines in a list of them, and files in a folder or an archive
MAX_COLUMNS = 200
MAX_LINE_CHARACTERS = 100_000  # of a manifest
MAX_FILE_BYTES = 256 * 10**6  # a manifest, a Kaldi list, a .ts file or one file of frames
MAX_RECORDING_HOURS = 24  # a file that segments are cut from
MAX_UNPACKED_BYTES = 50 * 10**9
