"""The string kernel on 100 and on 3,000 strings: EmoDB, quantised to 64 symbols and cut to a letter's length."""

from functools import cache, partial

import numpy as np
from strkernels import SubsequenceStringKernel

from benchmarks.case import Case, Contest, Size
from benchmarks.inputs import emodb_frames
from seqkern.clustering.codebook import Codebook
from seqkern.core.records import Array
from seqkern.kernels.strings import subsequence_kernel

LENGTH = 3
# The mean number of frames in a letter of AN4's E-set.
SYMBOLS_A_STRING = 36


@cache
def _symbols() -> Array:
    return np.concatenate(Codebook(64, per_class=False).fit_transform(emodb_frames()))


def string_kernel(decay: float, size: Size) -> Contest:
    count = 100 if size == "small" else 3000
    strings = list(_symbols()[: count * SYMBOLS_A_STRING].reshape(count, -1))
    texts = np.array(["".join(chr(ord("0") + symbol) for symbol in string) for string in strings])
    peer = SubsequenceStringKernel(normalizer=None, maxlen=LENGTH, ssk_lambda=decay)

    def ours() -> Array:
        # The peer sums the kernels of lengths 1 to n, so we do too.
        gram = subsequence_kernel(strings, length=1, decay=decay, normalize=False)
        for length in range(2, LENGTH + 1):
            gram += subsequence_kernel(strings, length=length, decay=decay, normalize=False)
        return gram

    return Contest(ours, lambda: peer(texts, texts), partial(np.testing.assert_allclose, rtol=1e-10))


CASES = [
    Case(f"String kernel, λ={decay}", "strkernels", 60, partial(string_kernel, decay))
    for decay in (0.01, 0.5)
]
