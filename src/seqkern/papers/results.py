"""An experiment's scores and predictions as tables, which the later jobs read back from their files."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from seqkern.io.tables.csv_files import read_csv
from seqkern.metrics.wording import METRIC_COLUMNS

AGAINST_THE_REST = ["against_the_rest", "against_the_rest_ci_low", "against_the_rest_ci_high"]
FOLD_RANGE = ["lowest_fold", "highest_fold"]
_NUMBERS = {"fold", "margin", "n", "dimension", "seconds", "quantise_seconds"}.union(
    *METRIC_COLUMNS.values(), AGAINST_THE_REST, FOLD_RANGE
)


def read_results(files: Iterable[Path]) -> pd.DataFrame:
    """Files of scores, or of predictions, as one table."""
    return pd.concat([read_csv(file, _NUMBERS) for file in files], ignore_index=True)
