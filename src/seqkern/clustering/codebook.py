"""Vector quantisation: frames to symbols."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from scipy.sparse import block_diag, csc_array
from sklearn.utils.validation import check_is_fitted

from seqkern.clustering.kernel_kmeans import (
    Assignment,
    KernelKMeans,
    averaging_weights,
    best_clusters,
    centre_norms,
)
from seqkern.clustering.kmeans import kmeans, nearest_centres, shifted
from seqkern.clustering.sampling import sample_frames
from seqkern.core.arrays import Batch, frame_arrays, label_array
from seqkern.core.base import SequenceTransformer
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, Positive, Seed, Whole, check_parameters, with_init
from seqkern.core.records import Array, Sequences, take, with_data
from seqkern.core.threads import blocks
from seqkern.kernels.frames import FrameKernel, KernelName, default_gamma
from seqkern.kernels.polynomial import monomials

_MAX_FRAMES = 120_000
_BLOCK = 16384
# Codebooks classify better under a wider kernel than the one that best finds shapes in a single cloud.
_GAMMA_SHARE = 0.25
_SEQUENCES_A_BLOCK = 1024


@with_init
class Codebook(SequenceTransformer):
    """Cluster the training frames, then replace every frame by the number of its cluster.

    It takes arrays of shape (n_frames, n_features) and gives integer arrays of shape (n_frames,), for
    `DiscreteHMMClassifier` or `StringSVM`.

    Parameters
    ----------
    n_clusters : int, default=12
        The number of clusters for each class if `per_class`, or else in all.
    kernel : {"gaussian", "polynomial", "linear"}, default="linear"
        "linear" is plain k-means. The others cluster in that kernel's feature space, as `KernelKMeans`
        does.
    explicit : bool, default=False
        With the polynomial kernel, run plain k-means on the frames' monomials instead.
    normalize : bool, default=False
        Scale those monomials to unit length, as the implicit polynomial kernel is scaled.
    per_class : bool, default=True
        Cluster each class apart and pool the clusters. Every frame is quantised against all of them.
    utterances_per_class : int, optional
        Learn from only this many random sequences of each class.
    gamma : float, optional
        The width of the Gaussian kernel. By default it comes from the frames' spread.
    degree : int, default=2
        The degree of the polynomial kernel.
    anneal : bool, default=False
        Start implicit clustering from soft memberships, annealed until hard.
    assignment : {"nearest", "mean-kernel"}, default="nearest"
        How implicit codebooks quantise, as in `KernelKMeans`. It may be changed after fitting.
    n_members : int, optional
        Let this many frames near its centre stand for each implicit cluster. It may be changed after
        fitting.
    max_exact : int, default=20000
        Implicit codebooks that learn from more frames than this use landmarks. Exact ones compare every
        frame that they quantise with every frame that they learned from.
    max_iter : int, default=30
        The most k-means iterations.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    n_symbols_ : int
        The size of the alphabet.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> symbols = seqkern.Codebook(4).fit_transform(X, y)
    >>> symbols[0].shape == (len(X[0]),), int(np.concatenate(symbols).max())
    (True, 7)
    """

    stage = "codebook"
    after_fit = ("assignment", "n_members")

    n_clusters: Count = 12
    _: KW_ONLY
    kernel: KernelName = "linear"
    explicit: bool = False
    normalize: bool = False
    per_class: bool = True
    utterances_per_class: Count | None = None
    gamma: Positive | None = None
    degree: Count = 2
    anneal: bool = False
    assignment: Assignment = "nearest"
    n_members: Count | None = None
    max_exact: Whole = 20_000
    max_iter: Count = 30
    random_state: Seed = 0

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        if self.explicit and self.kernel == "gaussian":
            raise SeqkernError(
                "Codebook: the Gaussian kernel has no explicit feature space; set explicit=False."
            )
        groups = self._training_frames(frame_arrays(X), y)
        self.n_features_in_, self.n_symbols_ = groups[0].shape[1], len(groups) * self.n_clusters
        if self._has_centres:
            fits = [
                kmeans(self._mapped(g), self.n_clusters, max_iter=self.max_iter, seed=self._seed)
                for g in groups
            ]
            self.centres_ = np.concatenate([centres for centres, _ in fits])
        else:
            self.clusterings_ = self._cluster_implicitly(groups)
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        check_parameters(self)
        arrays = frame_arrays(X, self.n_features_in_)
        quantise = self._nearest_centre if self._has_centres else self._implicit_quantiser()
        symbols: list[Array] = []
        for some in blocks(len(arrays), _SEQUENCES_A_BLOCK):
            batch = Batch.of(arrays[some])
            parts = [quantise(batch.values[rows]) for rows in blocks(len(batch.values), _BLOCK)]
            symbols += batch.split(np.concatenate(parts, dtype=np.int64))
        return with_data(X, symbols, "symbols")

    @property
    def _has_centres(self) -> bool:
        return self.explicit or self.kernel == "linear"

    def _mapped(self, frames: Array) -> Array:
        if self.kernel != "polynomial":
            return frames
        expanded = monomials(frames, self.degree)
        return expanded / np.linalg.norm(expanded, axis=1, keepdims=True) if self.normalize else expanded

    def _training_frames(self, arrays: list[Array], y: Any) -> list[Array]:
        """The frames of each clustering: one array a class, or one in all."""
        rng = np.random.default_rng(self._seed)
        groups = [np.arange(len(arrays))]
        if self.per_class or self.utterances_per_class:
            if y is None:
                raise SeqkernError(
                    "Codebook: per_class and utterances_per_class need labels. Pass y, or turn them off."
                )
            labels = label_array(y, len(arrays))
            groups = [
                np.sort(rng.permutation(np.flatnonzero(labels == label))[: self.utterances_per_class])
                for label in np.unique(labels)
            ]
        if not self.per_class:
            groups = [np.concatenate(groups)]
        total = sum(len(arrays[index]) for group in groups for index in group)
        limit = total if total <= max(_MAX_FRAMES, self.max_exact) else _MAX_FRAMES // len(groups)
        return [sample_frames(take(arrays, group), limit, rng) for group in groups]

    def _cluster_implicitly(self, groups: list[Array]) -> list[KernelKMeans]:
        pooled = np.concatenate(groups)
        gamma = self.gamma or _GAMMA_SHARE * default_gamma(pooled)
        return [
            KernelKMeans(
                self.n_clusters,
                kernel=self.kernel,
                gamma=gamma,
                degree=self.degree,
                init="anneal" if self.anneal else "search",
                max_iter=self.max_iter,
                max_exact=self.max_exact if len(pooled) <= self.max_exact else 0,
                random_state=self.random_state,
            ).fit(frames)
            for frames in groups
        ]

    def _nearest_centre(self, frames: Array) -> Array:
        origin = self.centres_.mean(axis=0)
        return nearest_centres(shifted(self._mapped(frames), origin), self.centres_ - origin)[0]

    def _implicit_quantiser(self) -> Callable[[Array], Array]:
        members, weights, norms = zip(*map(self._representatives, self.clusterings_), strict=True)
        pooled, pooled_weights = np.concatenate(members), csc_array(block_diag(weights))
        kernel = FrameKernel(
            self.kernel, pooled.mean(axis=0, dtype=np.float64), self.clusterings_[0].gamma_, self.degree
        )
        return lambda frames: best_clusters(
            kernel.weighted_sums(pooled_weights, pooled, frames), np.concatenate(norms), self.assignment
        )

    def _representatives(self, clustering: KernelKMeans) -> tuple[Array, Any, Array]:
        """The frames that stand for the clusters, their weights, and the squared norms of the centres they make."""
        if self.n_members is None:
            return clustering.members_, clustering.weights_, clustering.centre_norms_
        if not clustering.exact_:
            raise SeqkernError(
                f"Codebook: n_members needs an exact codebook, and this one learned from over max_exact="
                f"{self.max_exact:,} frames. Raise max_exact, or set n_members=None."
            )
        chosen = clustering.central_members(self.n_members)
        members, labels = clustering.members_[chosen], clustering.labels_[chosen]
        weights = averaging_weights(labels, self.n_clusters)
        return (
            members,
            weights,
            centre_norms(clustering.frame_kernel.weighted_sums(weights, members, members), labels),
        )
