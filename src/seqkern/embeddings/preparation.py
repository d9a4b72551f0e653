"""Frames of any width and in any units, made ready for the views of `auto`."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.clustering.sampling import sample_frames
from seqkern.core.arrays import frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.parameters import Count, Seed, check_parameters
from seqkern.core.records import Array, Sequences, with_data
from seqkern.core.threads import one_blas_thread, thread_map
from seqkern.features.scaling import Standardize

# Values are left almost as they are within this many robust deviations, and compressed beyond.
_KNEE = 2.0
_SAMPLE_FRAMES = 20_000


class FramePreparation(SequenceTransformer):
    """Standardise frames, narrow very wide ones to their principal axes, and compress outlying values.

    Parameters
    ----------
    max_features : int, default=96
        Wider frames are projected onto this many principal axes.
    compress : bool, default=True
        Compress the values that lie far from the median, as series with spikes or heavy tails need.
    random_state : int, RandomState or None, default=0
        Seeds the sample of frames, and the search for those axes.

    Attributes
    ----------
    axes_ : array of shape (n_features, max_features) or None
        The principal axes, if the frames were too wide.
    centre_, spread_ : array
        Each feature's median, and the distance from it at which compression sets in.

    Examples
    --------
    >>> preparation = seqkern.FramePreparation().fit(X)
    >>> float(preparation.transform([np.full((1, 2), 1e6)])[0].max().round())
    11.0
    """

    def __init__(self, max_features: Count = 96, *, compress: bool = True, random_state: Seed = 0) -> None:
        self.max_features = max_features
        self.compress = compress
        self.random_state = random_state

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        arrays = frame_arrays(X)
        self.n_features_in_ = arrays[0].shape[1]
        self.scaling_ = Standardize(bound=None).fit(arrays)
        [frames] = self.scaling_.transform([sample_frames(arrays, _SAMPLE_FRAMES, self._seed)])
        self.axes_ = None
        if self.n_features_in_ > self.max_features:
            from sklearn.utils.extmath import randomized_svd

            with one_blas_thread():
                _, sizes, axes = randomized_svd(frames, self.max_features, n_iter=3, random_state=self._seed)
                # One factor for all, so that the weak axes stay weak.
                self.axes_ = (axes.T * np.sqrt(len(frames) / (np.mean(sizes**2) or 1))).astype(np.float32)
                frames = frames @ self.axes_
        low, self.centre_, high = np.quantile(frames, [0.25, 0.5, 0.75], axis=0).astype(np.float32)
        # The quartiles of a feature that is mostly constant say nothing of its range.
        self.spread_ = _KNEE * np.where(high - low > 1e-4, (high - low) / 1.35, 1).astype(np.float32)
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        return with_data(X, self.both_forms(frame_arrays(X))[1], "frames")

    def both_forms(self, arrays: list[Array]) -> tuple[list[Array], list[Array]]:
        """Give the frames before their outliers are compressed, and after.

        Parameters
        ----------
        arrays : list of arrays of shape (n_frames, n_features)
            The sequences.

        Returns
        -------
        plain, tamed : list of float32 arrays
        """
        # Deltas are taken in float32, so a large offset has to go first.
        plain = [frames.clip(-1e12, 1e12).astype(np.float32) for frames in self.scaling_.transform(arrays)]
        if self.axes_ is not None:
            plain = list(thread_map(lambda frames: frames @ self.axes_, plain))
        if not self.compress:
            return plain, plain
        return plain, [np.arcsinh((frames - self.centre_) / self.spread_) for frames in plain]
