"""Dynamic time warping."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from seqkern.core.records import Array, take
from seqkern.core.threads import blocks, thread_map

# References are compared side by side, one in each lane of a vector operation.
LANES = 32
_FAR = np.float32(1e30)


def warping_distances(queries: Sequence[Array], references: Sequence[Array], window: float = 1.0) -> Array:
    """`(n_queries, n_references)`: the least sum of squared distances between frames along a warping path.

    A path strays from the diagonal by at most `window`, as a share of the sequences' lengths.
    """
    order = np.argsort([len(frames) for frames in references], kind="stable")
    packs = [_packed(take(references, order[some])) for some in blocks(len(order), LANES)]

    def row(query: Array) -> Array:
        frames = np.ascontiguousarray(query, np.float32)
        return np.concatenate([_warp(frames, *pack, window) for pack in packs])[: len(order)]

    return np.array(list(thread_map(row, queries)))[:, np.argsort(order)]


def _packed(references: list[Array]) -> tuple[Array, Array]:
    """`(n_frames, n_features, LANES)`, and each lane's length. The last reference fills any spare lanes."""
    filled = references + references[-1:] * (LANES - len(references))
    packed = np.zeros((len(filled[-1]), filled[-1].shape[1], LANES), np.float32)
    for lane, frames in enumerate(filled):
        packed[: len(frames), :, lane] = frames
    return packed, np.array([len(frames) for frames in filled])


@njit(cache=True, nogil=True, fastmath=True)
def _warp(query: Array, packed: Array, lengths: Array, window: float) -> Array:
    above = np.full((len(packed) + 1, LANES), _FAR)
    here, costs = above.copy(), np.empty(LANES, np.float32)
    above[0] = 0
    sizes = lengths.astype(np.float32)
    # At least wide enough for a path to get through, however unequal the lengths.
    reach = np.maximum(np.float32(window) * sizes, (sizes / len(query) + 1) / 2).astype(
        np.float32
    ) + np.float32(1e-3)
    for i in range(len(query)):
        middle = np.float32((i + 0.5) / len(query)) * sizes - np.float32(0.5)
        here[:] = _FAR
        for j in range(
            max(int((middle - reach).min()), 0), min(int((middle + reach).max()) + 1, len(packed))
        ):
            for lane in range(LANES):
                costs[lane] = 0 if abs(np.float32(j) - middle[lane]) <= reach[lane] else _FAR
            for feature in range(query.shape[1]):
                value, values = query[i, feature], packed[j, feature]
                for lane in range(LANES):
                    costs[lane] += (values[lane] - value) ** 2
            for lane in range(LANES):
                best = min(above[j, lane], above[j + 1, lane], here[j, lane])
                here[j + 1, lane] = min(costs[lane] + best, _FAR)
        above, here = here, above
    return np.array([above[lengths[lane], lane] for lane in range(LANES)])
