"""The figures that are not sweeps, with their captions."""

RESULTS = {
    "published_vs_reproduced": "Every published accuracy of the kernel paper against the one measured here.",
    "confusion_matrices": "Confusions of the leading methods, as per cent of each true class.",
    "recall_by_speaker": "Each speaker's UAR when that speaker is left out of training.",
}

ILLUSTRATIONS = {
    "kernel_fig1": "The widest margin between two separable classes (synthetic points).",
    "kernel_fig2": "A soft margin between two classes that overlap (synthetic points).",
    "kernel_fig3": "Ring data, and the straight cut that k-means makes in it (synthetic points).",
    "kernel_fig4": "The same ring data, separated by kernel k-means (synthetic points).",
    "kernel_fig5": "A cluster, and its S members nearest the centre in feature space (synthetic points).",
    "letter_spectrogram": "A test letter with its detected vowel onset and its codebook symbols.",
    "dag": "The workflow's rules, and what each reads.",
}

# The experiments that those figures draw, as (name, column).
_ON_NEW_SPEAKERS = {
    "Five full-covariance segments": ("table8/full", "beside"),
    "GMM-SVM": ("headline/gmm-svm", "beside"),
}
CONFUSED = {"String kernel, Gaussian codebook": ("table2/gaussian-svm", "main"), **_ON_NEW_SPEAKERS}
BY_SPEAKER = {"GMM, 25 components": ("table8/gmm", "beside"), **_ON_NEW_SPEAKERS}
SYMBOLS = ("table2/gaussian-svm", "main")
ONSET = ("table4/augmented", "main")
