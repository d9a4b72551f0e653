"""Whether the sparse product earns its code: `string-svm` evaluated with it, and with SciPy's in its place.

python -m benchmarks.sparse_product
"""

import time
from unittest.mock import patch

import seqkern
from seqkern.kernels.sparse import sparse_gram

PRODUCTS = {
    "compiling": sparse_gram,
    "ours": sparse_gram,
    "SciPy's": lambda left, right=None: (left @ (left if right is None else right).T).toarray(),
}

if __name__ == "__main__":
    for name in ("an4-eset", "fsdd", "emodb"):
        corpus = seqkern.load_corpus(name)
        for product, function in PRODUCTS.items():
            started = time.perf_counter()
            with patch("seqkern.classifiers.string_svm.sparse_gram", function):
                result = seqkern.evaluate(corpus, methods="string-svm")
            print(f"{name}, {result.protocol}, {product}: {time.perf_counter() - started:.1f} s")
