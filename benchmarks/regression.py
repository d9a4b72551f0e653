"""Numbers: age on the speechocean subset, under its own split and in folds, and Covid3Month under its own.

`python -m benchmarks.regression` needs the `bench` extra for the peer, which is ComParE with ridge regression.
"""

import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import seqkern
from benchmarks.inputs import development_folder
from benchmarks.peers import ComParE
from benchmarks.processes import RESULTS
from seqkern.io.tables.csv_files import write_csv

METHODS = {"auto": "auto", "auto, not stretched": "auto", "mean-svm": "mean-svm", "chance": "chance"}
SETTINGS = {"auto, not stretched:max_stretch": 1}

if __name__ == "__main__":
    speech = seqkern.load_corpus(development_folder("speechocean") / "manifest.csv", labelled=False)
    speech.title = "speechocean subset"
    peer = make_pipeline(ComParE(), StandardScaler(), RidgeCV(alphas=[1e2, 1e3, 1e4, 1e5]))
    results = [
        seqkern.evaluate(speech, regress="age", methods=METHODS | {"ComParE": peer}, settings=SETTINGS),
        seqkern.evaluate(speech, regress="age", methods="auto", protocol="speaker-folds"),
        seqkern.evaluate(speech, regress="age", methods="auto", protocol="speaker-folds", per="speaker"),
        seqkern.evaluate(
            development_folder("series") / "Covid3Month", regress="target", methods=METHODS, settings=SETTINGS
        ),
    ]
    print(*(result.text() for result in results), sep="\n\n")
    write_csv(pd.concat(result.summary for result in results), RESULTS / "regression.csv")
