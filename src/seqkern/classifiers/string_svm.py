"""The SVM on strings of symbols."""

from collections.abc import Iterator, Sequence

from scipy.sparse import csr_array

from seqkern.classifiers.gram_svm import GramSVM
from seqkern.classifiers.svm_tuning import ClassWeight, Grid, Metric, Setting
from seqkern.kernels.sparse import sparse_gram
from seqkern.kernels.strings import subsequence_features
from seqkern.parameters import Count, Seed, Share
from seqkern.sequences import Array, Sequences, symbol_arrays


class StringSVM(GramSVM):
    """An SVM with the gap-weighted subsequence kernel, normalised, and C chosen inside the training data.

    The paper's kernel is `StringSVM(3, 0.01, sqrt_counts=False)`.

    Args:
        length: Symbols in a subsequence.
        decay: What each symbol of a gap multiplies an occurrence's weight by.
        sqrt_counts: Take the root of each subsequence's weight, so that long steady sounds don't dominate.

    The other parameters are those of `SVM`.
    """

    def __init__(
        self,
        length: Count = 2,
        decay: Share = 0.9,
        *,
        sqrt_counts: bool = True,
        C: Grid = (1.0, 10.0, 100.0),
        class_weight: ClassWeight = "balanced",
        metric: Metric = "uar",
        max_exact: Count = 8000,
        random_state: Seed = 0,
    ) -> None:
        self.length = length
        self.decay = decay
        self.sqrt_counts = sqrt_counts
        self.C = C
        self.class_weight = class_weight
        self.metric = metric
        self.max_exact = max_exact
        self.random_state = random_state

    def _training_rows(self, X: Sequences, targets: Array) -> csr_array:
        self.n_symbols_ = 1 + max(int(string.max(initial=0)) for string in symbol_arrays(X))
        return self._rows(X)

    def _rows(self, X: Sequences) -> csr_array:
        return subsequence_features(
            symbol_arrays(X),
            length=self.length,
            decay=self.decay,
            n_symbols=self.n_symbols_,
            sqrt=self.sqrt_counts,
        )

    def _settings(self) -> list[Setting]:
        return [{"kernel": "subsequence"}]

    def _grams(self, rows: csr_array, columns: csr_array, settings: Sequence[Setting]) -> Iterator[Array]:
        yield sparse_gram(rows, None if columns is rows else columns)
