"""Public names and the modules that define them, so that each is imported only when it is used."""

import importlib
from typing import Any

# Model files store these names. A class may move to another module, but its name here must stay.
ESTIMATORS = {
    "MFCC": "seqkern.features.mfcc",
    "FrontEnd": "seqkern.features.front_end",
    "Standardize": "seqkern.features.scaling",
    "OnsetDetector": "seqkern.features.onset",
    "KernelKMeans": "seqkern.clustering.kernel_kmeans",
    "Codebook": "seqkern.clustering.codebook",
    "GaussianMixture": "seqkern.mixtures.gaussian_mixture",
    "VariationalGaussianMixture": "seqkern.mixtures.variational",
    "DiscreteHMM": "seqkern.hmm.discrete",
    "GaussianHMM": "seqkern.hmm.gaussian",
    "LinearCompaction": "seqkern.embeddings.mappings",
    "SplitAverage": "seqkern.embeddings.mappings",
    "LeastVaryingFrames": "seqkern.embeddings.mappings",
    "AnchorWindow": "seqkern.embeddings.mappings",
    "VaryingShift": "seqkern.embeddings.mappings",
    "MultipleVaryingShift": "seqkern.embeddings.mappings",
    "OuterProduct": "seqkern.embeddings.outer_products",
    "MultipleOuterProducts": "seqkern.embeddings.outer_products",
    "AugmentedPattern": "seqkern.embeddings.outer_products",
    "SegmentModel": "seqkern.embeddings.segments",
    "UtteranceMixtures": "seqkern.embeddings.scores",
    "ScoreVectors": "seqkern.embeddings.scores",
    "BackgroundStatistics": "seqkern.embeddings.supervectors",
    "Supervector": "seqkern.embeddings.supervectors",
    "Chance": "seqkern.classifiers.chance",
    "DiscreteHMMClassifier": "seqkern.classifiers.hmm",
    "GaussianHMMClassifier": "seqkern.classifiers.hmm",
    "GMMClassifier": "seqkern.classifiers.gmm",
    "VariationalGMMClassifier": "seqkern.classifiers.gmm",
    "NearestFrameClassifier": "seqkern.classifiers.nearest",
    "VQClassifier": "seqkern.classifiers.nearest",
    "SVM": "seqkern.classifiers.svm",
    "StringSVM": "seqkern.classifiers.string_svm",
    "ScoreVectorSVM": "seqkern.classifiers.score_svm",
    "Descriptors": "seqkern.features.descriptors",
    "EncoderStatistics": "seqkern.features.encoder",
    "SubspaceFisherVectors": "seqkern.embeddings.fisher",
    "Views": "seqkern.embeddings.views",
    "KernelSumSVM": "seqkern.classifiers.kernel_sum_svm",
    "Search": "seqkern.methods.search",
    "Model": "seqkern.methods.model",
}

PUBLIC = ESTIMATORS | {
    "SeqkernError": "seqkern.errors",
    "Recording": "seqkern.sequences",
    "Utterance": "seqkern.sequences",
    "Waveform": "seqkern.sequences",
    "subsequence_kernel": "seqkern.kernels.strings",
    "make_method": "seqkern.methods.building",
    "load_model": "seqkern.methods.model",
    "save_model": "seqkern.methods.model",
    "load_corpus": "seqkern.corpora.loading",
    "evaluate": "seqkern.api",
    "train": "seqkern.api",
}


def resolve(name: str) -> Any:
    return getattr(importlib.import_module(PUBLIC[name]), name)
