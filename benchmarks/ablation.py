"""`auto` with each part taken out in turn, on speakers it has not heard.

python -m benchmarks.ablation
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut

from seqkern.core.folds import grouped_folds, speakers_of
from seqkern.core.records import take
from seqkern.data.loading import load_corpus
from seqkern.methods.pipelines import make_method

OUT = Path("results/reference/ablation.csv")
# Each corpus's protocol and score.
CORPORA = {
    "emodb": ("one speaker out", "uar"),
    "an4-eset": ("five speaker folds", "accuracy"),
    "fsdd": ("one speaker out", "accuracy"),
}
SCORES = {"uar": balanced_accuracy_score, "accuracy": accuracy_score}

WHOLE = "the whole recipe"
# These change the features or the embedding, so each is a run of its own.
EARLY_CHANGES: dict[str, dict[str, Any]] = {
    WHOLE: {},
    "no pitch, voice quality or loudness": {"voice": False},
    "no broad bands": {"bands": False},
    "one mixture on all features, for the subspaces": {"n_subspaces": 1, "n_features": 75},
    "no lags": {"max_lag": 0},
    "no relative time in the mixtures": {"time": False},
}
# These share the whole recipe's embedding: the view left out, and the classifier's parameters.
LATE_CHANGES: dict[str, tuple[str | None, dict[str, Any]]] = {
    "no Fisher kernel": ("fisher", {}),
    "no covariance kernel": ("covariance", {}),
    "no statistics kernel": ("statistics", {}),
    "equal kernel weights": (None, {"view_weights": 1.0}),
}


def ablate(name: str, protocol: str, metric: str) -> list[dict[str, Any]]:
    corpus = load_corpus(name)
    X, labels = corpus.utterances(), np.array(corpus.table.label, dtype=str)
    speakers = speakers_of(X)
    one_out = list(LeaveOneGroupOut().split(labels, groups=speakers))
    folds = one_out if protocol == "one speaker out" else grouped_folds(labels, speakers, 5, 0)
    predicted = defaultdict(lambda: np.empty_like(labels))
    for change, params in EARLY_CHANGES.items():
        method = make_method("auto", sample_rate=corpus.sample_rate, **params)
        frames = method["features"].transform(X)
        variants = {change: (None, {})} | (LATE_CHANGES if change == WHOLE else {})
        for train, test in folds:
            embedded = method["embedding"].fit(take(frames, train)).transform(frames)
            for variant, (left_out, late_params) in variants.items():
                kept = [replace(u, data={k: v for k, v in u.data.items() if k != left_out}) for u in embedded]
                classifier = make_method("auto", **late_params)["classifier"].fit(
                    take(kept, train), labels[train]
                )
                predicted[variant][test] = classifier.predict(take(kept, test))
    return [
        {
            "variant": variant,
            "corpus": name,
            "protocol": protocol,
            "metric": metric,
            "score": 100 * SCORES[metric](labels, guesses),
        }
        for variant, guesses in predicted.items()
    ]


def main() -> None:
    table = pd.DataFrame([row for name, design in CORPORA.items() for row in ablate(name, *design)])
    OUT.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(OUT, index=False, float_format="%.2f")
    print(table.pivot_table("score", "variant", "corpus", sort=False).round(1))


if __name__ == "__main__":
    main()
