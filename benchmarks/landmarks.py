"""Kernel k-means through landmarks: what it loses against the exact result, and its cost on a million frames.

    python -m benchmarks.landmarks

The frames are EmoDB's, standardised. The million are synthetic: those frames drawn again and again, with noise.
"""

import resource
import time

import numpy as np
import pandas as pd

from benchmarks.inputs import emodb_frames
from seqkern.clustering.kernel_kmeans import KernelKMeans, averaging_weights, centre_norms
from seqkern.clustering.sampling import sample_frames
from seqkern.core.records import Array
from seqkern.features.standardize import Standardize

N_CLUSTERS = 64
N_COMPARED = 20_000
N_LARGE = 1_000_000


def exact_inertia(model: KernelKMeans, points: Array) -> float:
    """The scatter of the model's clusters about their true centres in the feature space."""
    means = model.frame_kernel.weighted_sums(averaging_weights(model.labels_, N_CLUSTERS), points, points)
    return len(points) - centre_norms(means, model.labels_)[model.labels_].sum()


def losses(points: Array) -> pd.DataFrame:
    models = {"exact": KernelKMeans(N_CLUSTERS, max_exact=len(points))}
    models |= {
        f"{n} landmarks": KernelKMeans(N_CLUSTERS, max_exact=0, n_landmarks=n) for n in (64, 256, 1024)
    }
    rows = {}
    for name, model in models.items():
        start = time.perf_counter()
        model.fit(points)
        rows[name] = {"seconds": time.perf_counter() - start, "inertia": exact_inertia(model, points)}
    table = pd.DataFrame(rows).T
    return table.assign(percent_above_exact=100 * (table["inertia"] / table["inertia"]["exact"] - 1))


def main() -> None:
    frames, rng = np.concatenate(Standardize().fit_transform(emodb_frames())), np.random.default_rng(0)
    KernelKMeans(2).fit(frames[:100])  # Compiles.
    print(f"{N_COMPARED:,} frames, {N_CLUSTERS} clusters")
    print(losses(sample_frames([frames], N_COMPARED, rng)).round(2).to_string())

    points = rng.choice(frames, N_LARGE) + 0.1 * rng.standard_normal(
        (N_LARGE, frames.shape[1]), dtype=np.float32
    )
    start = time.perf_counter()
    model = KernelKMeans(N_CLUSTERS).fit(points)
    fitted = time.perf_counter()
    model.predict(points)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts kilobytes.
    print(
        f"{N_LARGE:,} frames: clustered in {fitted - start:.1f} s, quantised in {time.perf_counter() - fitted:.1f} s; "
        f"the whole process peaked at {peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    main()
