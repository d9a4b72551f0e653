"""The E step of Baum-Welch, run by pomegranate.

The M step stays the project's own: pomegranate's learns end probabilities and has no variance floor, so it
would train a different model.
"""

from types import ModuleType
from typing import Any

import numpy as np

from seqkern.errors import SeqkernError
from seqkern.sequences import Array, Batch


def load_pomegranate() -> ModuleType:
    try:
        import pomegranate.distributions
        import pomegranate.gmm
        import pomegranate.hmm
    except ImportError as error:
        raise SeqkernError('engine="pomegranate" needs an extra: pip install ".[pomegranate]"') from error
    return pomegranate


def pomegranate_posteriors(
    states: list[Any], batch: Batch, start: Array, transitions: Array
) -> tuple[Array, Array, Array]:
    """As `scaled_posteriors`, from a pomegranate distribution a state.

    The log-likelihood is NaN for a sequence of one frame, or one beyond the range of pomegranate's recursion.
    """
    import torch

    n_states, lengths = len(states), batch.lengths
    model = load_pomegranate().hmm.DenseHMM(states, transitions, start, np.ones(n_states), check_data=False)
    occupancy = np.zeros((n_states, len(batch.values)))
    counts, scores = np.zeros((len(batch), n_states, n_states)), np.full(len(batch), np.nan)
    for length in np.unique(lengths[lengths > 1]):
        chosen = np.flatnonzero(lengths == length)
        frames = batch.offsets[chosen, None] + np.arange(length)
        moves, log_posteriors, _, _, totals = model.forward_backward(torch.from_numpy(batch.values[frames]))
        occupancy[:, frames] = log_posteriors.exp().numpy().transpose(2, 0, 1)
        counts[chosen] = moves.numpy()
        complete = np.isclose(counts[chosen].sum(axis=(1, 2)), length - 1)
        scores[chosen] = np.where(complete, totals.numpy(), np.nan)
    return occupancy, counts, scores
