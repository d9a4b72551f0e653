"""The SVM on strings of symbols."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY

from scipy.sparse import csr_array

from seqkern.classifiers.hyperparameters import ClassWeight, Grid, Setting
from seqkern.classifiers.svm import GramSVM
from seqkern.core.arrays import symbol_arrays
from seqkern.core.parameters import Count, Seed, Share, with_init
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences
from seqkern.kernels.sparse import sparse_gram
from seqkern.kernels.strings import subsequence_features


@with_init
class StringSVM(GramSVM):
    """An SVM on strings of symbols with the normalised gap-weighted subsequence kernel.

    C is chosen inside the training data, as in `SVM`. The paper's kernel is ``StringSVM(3, 0.01,
    sqrt_counts=False)``.

    Parameters
    ----------
    length : int, default=2
        The number of symbols in a subsequence.
    decay : float, default=0.9
        What each symbol of a gap multiplies an occurrence's weight by, above 0 and up to 1.
    sqrt_counts : bool, default=True
        Take the root of each subsequence's weight, so that long steady sounds don't dominate.
    C : float or sequence of float, default=(1.0, 10.0, 100.0)
        The penalty on errors, or several to choose from. Larger values fit the training data more
        closely.
    class_weight : {"balanced"} or None, default="balanced"
        "balanced" gives every class the same total penalty, and None gives every sequence the same.
    metric : {"uar", "accuracy"}, default="uar"
        What the choice of settings maximises: the mean of the classes' recalls, or accuracy.
    max_exact : int, default=8000
        The most sequences whose Gram matrix is formed, at 12 bytes an entry. Past it, linear SVMs are
        fitted on a Nyström map of the kernel.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.
    chosen_ : dict
        The kernel and C that the inner folds chose.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> symbols = seqkern.Codebook(4).fit_transform(X, y)
    >>> seqkern.StringSVM().fit(symbols, y).predict(symbols[:2]).tolist()
    ['up', 'down']
    """

    length: Count = 2
    decay: Share = 0.9
    _: KW_ONLY
    sqrt_counts: bool = True
    C: Grid = (1.0, 10.0, 100.0)
    class_weight: ClassWeight = "balanced"
    metric: Metric = "uar"
    max_exact: Count = 8000
    random_state: Seed = 0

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
