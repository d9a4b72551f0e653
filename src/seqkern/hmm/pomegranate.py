"""The E step of Baum-Welch, run by pomegranate.

The M step stays the project's own: pomegranate's learns end probabilities and has no variance floor, so it
would train a different model.
"""

from types import ModuleType
from typing import Any

import numpy as np

from seqkern.core.arrays import Batch
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.hmm.recursions import Expectations


def load_pomegranate() -> ModuleType:
    try:
        import pomegranate.distributions
        import pomegranate.gmm
        import pomegranate.hmm
    except ImportError as error:
        raise SeqkernError('engine="pomegranate" needs an extra: pip install ".[pomegranate]"') from error
    return pomegranate


def add_by_pomegranate(
    sums: Expectations, states: list[Any], batch: Batch, columns: Array, start: Array, transitions: Array
) -> Array:
    """As `add_scaled`, from a pomegranate distribution a state.

    A sequence gets NaN if it has one frame, or is beyond the range of pomegranate's recursion.
    """
    import torch

    # Its operations are tiny, and threads that wait for each other make them up to a thousand times slower.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    lengths, scores = batch.lengths, np.full(len(batch), np.nan)
    ends = np.ones(len(states))
    model = load_pomegranate().hmm.DenseHMM(states, transitions, start, ends, check_data=False).double()
    for length in np.unique(lengths[lengths > 1]):
        chosen = np.flatnonzero(lengths == length)
        frames = batch.offsets[chosen, None] + np.arange(length)
        outputs = model.forward_backward(torch.from_numpy(batch.values[frames]))
        moves, log_posteriors, _, _, totals = (tensor.numpy() for tensor in outputs)
        for row in np.flatnonzero(np.isclose(moves.sum(axis=(1, 2)), length - 1)):
            sums.add(columns[frames[row]], np.exp(log_posteriors[row]).T, moves[row])
            scores[chosen[row]] = totals[row]
    torch.set_num_threads(threads)
    return scores
