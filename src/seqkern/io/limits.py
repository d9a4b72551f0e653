"""Sizes past which input is refused before it is read."""

MAX_ROWS = 1_000_000  # sequences in a corpus, lines in a table, and files in a folder or an archive
MAX_COLUMNS = 200  # of a manifest
MAX_LINE_CHARACTERS = 100_000  # of a manifest
MAX_CELLS = 50_000_000  # of a workbook or a Parquet file, which are compressed
MAX_FILE_BYTES = 256 * 10**6  # a table, a Kaldi list or a file of frames; a workbook once it is unpacked
MAX_RECORDING_HOURS = 24  # a file that segments are cut from
MAX_UNPACKED_BYTES = 50 * 10**9

# Of one sequence of audio, whether a whole file or a segment of one.
MAX_SECONDS = 3600
MAX_SAMPLES = 48_000 * MAX_SECONDS
LOWEST_RATE, HIGHEST_RATE = 1_000, 768_000
MAX_CHANNELS = 64
