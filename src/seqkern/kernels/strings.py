"""The gap-weighted subsequence kernel of Lodhi and others (2002).

A subsequence of exactly `length` symbols counts `decay ** span` for each place it occurs in a string. Inside this
module the factor `decay ** length` is left out, so that an occurrence with no gap counts 1 and nothing underflows.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from seqkern.core.arrays import Batch, symbol_arrays
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Sequences
from seqkern.core.threads import blocks, thread_map
from seqkern.kernels.sparse import sparse_gram

# Limits on explicit features: one string's table of subsequences, all columns, and all stored values.
_MAX_TABLE = 2**24
_MAX_COLUMNS = 2**62
MAX_FEATURES = 200_000_000
_FEATURES_A_GROUP = 16_000_000
_STRINGS_A_TASK = 64


def subsequence_kernel(
    A: Sequences, B: Sequences | None = None, *, length: int = 3, decay: float = 0.5, normalize: bool = True
) -> Array:
    """Compute the gap-weighted subsequence kernel between strings of symbols.

    Two strings are similar when they share subsequences, which need not be contiguous. Each occurrence counts
    `decay` to the power of the number of symbols that it spans.

    Parameters
    ----------
    A : list of integer arrays
        The rows' strings, with symbols from 0 up.
    B : list of integer arrays, optional
        The columns' strings. By default they are `A`.
    length : int, default=3
        The number of symbols in a subsequence. A shorter string has none, and so a similarity of 0, even to itself.
    decay : float, default=0.5
        The weight that an occurrence keeps for each symbol that it spans, above 0 and up to 1.
    normalize : bool, default=True
        Scale so that a string's similarity to itself is 1.

    Returns
    -------
    float64 array of shape (len(A), len(B))

    References
    ----------
    Lodhi, Saunders, Shawe-Taylor, Cristianini and Watkins, "Text Classification using String Kernels", 2002.

    Examples
    --------
    >>> cat, car = np.array([2, 0, 3]), np.array([2, 0, 1])
    >>> seqkern.subsequence_kernel([cat], [car], length=2, decay=0.5).round(3)
    array([[0.444]])
    """
    _check_settings(length, decay)
    strings = Batch.of(symbol_arrays(A) + ([] if B is None else symbol_arrays(B)))
    alphabet, symbols = np.unique(strings.values, return_inverse=True)
    renamed = strings.split(symbols)
    left, right = renamed[: len(A)], None if B is None else renamed[len(A) :]
    if len(alphabet) ** length <= _MAX_COLUMNS and max(_table_sizes(renamed, length)) <= _MAX_TABLE:
        gram = _gram_of_features(left, right, length, decay, max(len(alphabet), 1), normalize)
    else:
        gram = _gram_of_pairs(left, right, length, decay, normalize)
    return gram if normalize else gram * decay ** (2 * length)


def subsequence_features(
    strings: Sequences,
    *,
    length: int,
    decay: float,
    n_symbols: int,
    sqrt: bool = False,
    normalize: bool = True,
) -> csr_array:
    """`(n_strings, n_symbols ** length)`: each subsequence's weighted count, over `decay ** length`.

    A column's number spells its subsequence in base `n_symbols`. Subsequences with a symbol from `n_symbols` up
    have no column, but still count in the norm. `sqrt` takes the counts' roots before rows get unit norm.
    """
    _check_settings(length, decay)
    arrays = symbol_arrays(strings)
    bounds = _feature_bounds(arrays, length)
    if n_symbols**length > _MAX_COLUMNS or max(_table_sizes(arrays, length)) > _MAX_TABLE:
        raise SeqkernError(
            f"There are too many subsequences of length {length} over {n_symbols} symbols to list. Use a shorter "
            "length or a smaller codebook."
        )
    if bounds.sum() > MAX_FEATURES:
        raise SeqkernError(
            f"These strings hold up to {bounds.sum():,} subsequences of length {length}, which would take "
            f"{bounds.sum() * 12 / 1e9:.0f} GB; the limit is {MAX_FEATURES:,}. Use a shorter length, a smaller "
            "codebook, or the method dhmm."
        )

    def count(rows: slice) -> tuple[Array, Array, Array]:
        alphabets, local = zip(
            *(np.unique(string, return_inverse=True) for string in arrays[rows]), strict=True
        )
        sizes = np.zeros(len(local), dtype=np.int64)
        columns, values = np.empty(bounds[rows].sum(), dtype=np.int64), np.empty(bounds[rows].sum())
        filled = 0
        for row, (alphabet, string) in enumerate(zip(alphabets, local, strict=True)):
            if len(string) < length:
                continue
            table = _count_subsequences(string, len(alphabet), length, float(decay))
            if sqrt:
                np.sqrt(table, out=table)
            if normalize:
                table /= np.sqrt(np.einsum("i,i", table, table))
            sizes[row] = _list_nonzero(table, alphabet, length, n_symbols, columns[filled:], values[filled:])
            filled += sizes[row]
        return sizes, columns[:filled].astype(index_type), values[:filled].copy()

    index_type = np.int32 if n_symbols**length < 2**31 else np.int64
    sizes, columns, values = map(
        np.concatenate, zip(*thread_map(count, blocks(len(arrays), _STRINGS_A_TASK)), strict=True)
    )
    starts = np.concatenate([[0], sizes.cumsum()]).astype(index_type)
    return csr_array((values, columns, starts), shape=(len(arrays), n_symbols**length))


def _check_settings(length: int, decay: float) -> None:
    if not (isinstance(length, int | np.integer) and length >= 1 and 0 < decay <= 1):
        raise SeqkernError(
            f"length={length!r} must be a whole number from 1 up, and decay={decay!r} lie in (0, 1]."
        )


def _table_sizes(strings: Sequence[Array], length: int) -> list[int]:
    return [len(set(string.tolist())) ** int(length) for string in strings]


def _feature_bounds(strings: Sequence[Array], length: int) -> Array:
    """No fewer than each string's distinct subsequences, wherever its table is within the limit."""
    tables = _table_sizes(strings, length)
    return np.array(
        [
            min(table, math.comb(len(string), length), _MAX_TABLE)
            for string, table in zip(strings, tables, strict=True)
        ]
    )


def _gram_of_features(
    left: list[Array], right: list[Array] | None, length: int, decay: float, n_symbols: int, normalize: bool
) -> Array:
    """Products of explicit features, a group of strings at a time so that memory stays bounded."""

    def features(strings: list[Array]) -> csr_array:
        return subsequence_features(
            strings, length=length, decay=decay, n_symbols=n_symbols, normalize=normalize
        )

    def groups(strings: list[Array]) -> list[slice]:
        numbers = _feature_bounds(strings, length).cumsum() // _FEATURES_A_GROUP
        return [slice(*numbers.searchsorted([number, number + 1])) for number in np.unique(numbers)]

    others = left if right is None else right
    row_groups, column_groups = groups(left), groups(others)
    if right is None and len(row_groups) == 1:
        return sparse_gram(features(left))
    gram = np.empty((len(left), len(others)))
    for index, rows in enumerate(row_groups):
        ours = features(left[rows])
        for columns in column_groups[: index if right is None else None]:
            gram[rows, columns] = sparse_gram(ours, features(others[columns]))
            if right is None:
                gram[columns, rows] = gram[rows, columns].T
        if right is None:
            gram[rows, rows] = sparse_gram(ours)
    return gram


def _gram_of_pairs(
    left: list[Array], right: list[Array] | None, length: int, decay: float, normalize: bool
) -> Array:
    """The same by dynamic programming on each pair, for subsequences too many to list."""
    others = left if right is None else right

    def row(index: int) -> list[float]:
        wanted = others[: index + 1] if right is None else others
        values = [_pair_kernel(left[index], other, length, float(decay)) for other in wanted]
        return values + [0.0] * (len(others) - len(wanted))

    def norms(strings: list[Array]) -> Array:
        return np.sqrt([_pair_kernel(string, string, length, float(decay)) or 1.0 for string in strings])

    gram = np.array(list(thread_map(row, range(len(left)))))
    if right is None:
        gram += np.tril(gram, -1).T
    return gram / np.outer(norms(left), norms(others)) if normalize else gram


@njit(cache=True, nogil=True)
def _count_subsequences(string: Array, n_symbols: int, length: int, decay: float) -> Array:
    """The dense table of weighted counts, built by prepending each symbol to the subsequences after it."""
    tables = [np.zeros(n_symbols**size) for size in range(length + 1)]
    tables[0][0] = 1
    for t in range(len(string) - 1, -1, -1):
        for size in range(length - 1, -1, -1):
            shorter = tables[size]
            longer = tables[size + 1][string[t] * len(shorter) :]
            fading = decay if size else 1.0
            for i in range(len(shorter)):
                longer[i] += shorter[i]
                shorter[i] *= fading
    return tables[length]


@njit(cache=True, nogil=True)
def _list_nonzero(
    table: Array, alphabet: Array, length: int, n_symbols: int, columns: Array, values: Array
) -> int:
    """Write out a table over one string's own sorted `alphabet` in the columns that all strings share."""
    filled = 0
    for prefix in range(len(table) // len(alphabet)):
        rest, column, place, known = prefix, 0, 1, True
        for _ in range(length - 1):
            symbol = alphabet[rest % len(alphabet)]
            known = known and symbol < n_symbols
            place *= n_symbols
            column += place * min(symbol, n_symbols)
            rest //= len(alphabet)
        for last in range(len(alphabet) if known else 0):
            value = table[prefix * len(alphabet) + last]
            if value > 0 and alphabet[last] < n_symbols:
                columns[filled], values[filled] = column + alphabet[last], value
                filled += 1
    return filled


@njit(cache=True, nogil=True)
def _pair_kernel(first: Array, second: Array, length: int, decay: float) -> float:
    # shared[size, j]: the weight of common subsequences of that size in the rows so far and in second[:j].
    shared = np.zeros((length, len(second) + 1))
    shared[0] = 1
    total = 0.0
    for symbol in first:
        for j in range(len(second)):
            if second[j] == symbol:
                total += shared[length - 1, j]
        for size in range(length - 1, 0, -1):
            in_row = 0.0
            for j in range(len(second)):
                in_row = decay * in_row + (shared[size - 1, j] if second[j] == symbol else 0.0)
                shared[size, j + 1] = decay * shared[size, j + 1] + in_row
    return total
