# The methods of the two papers and some baselines, with the settings that work best. The papers' own are in
# config.yaml.
gmm:
  summary: One Gaussian mixture a class.
  steps:
    - &features {name: features, use: FrontEnd}
    - {name: classifier, use: GMMClassifier}
vbgmm:
  summary: One variational Gaussian mixture a class, which drops the components it doesn't need.
  steps:
    - *features
    - {name: classifier, use: VariationalGMMClassifier}
dhmm:
  summary: One discrete HMM a class, on symbols from a kernel codebook.
  steps:
    - *features
    - &scale {name: scale, use: Standardize}
    - &codebook {name: codebook, use: Codebook}
    - {name: classifier, use: DiscreteHMMClassifier}
cdhmm:
  summary: One continuous HMM a class, with Gaussian mixtures in its states.
  steps:
    - *features
    - *scale
    - {name: classifier, use: GaussianHMMClassifier}
string-svm:
  summary: SVM with the gap-weighted string kernel, on symbols from a kernel codebook.
  steps:
    - *features
    - *scale
    - *codebook
    - {name: classifier, use: StringSVM}
score-vector-svm:
  summary: SVM on a sequence's likelihoods under one mixture for each training sequence.
  steps:
    - *features
    - {name: mixtures, use: UtteranceMixtures}
    - {name: scores, use: ScoreVectors}
    - {name: classifier, use: ScoreVectorSVM}
segment-svm:
  summary: SVM on the means and covariances of equal segments.
  steps:
    - *features
    - {name: embedding, use: SegmentModel}
    - &svm {name: classifier, use: SVM}
supervector-svm:
  summary: SVM on the means of a background mixture, adapted to each sequence.
  steps:
    - *features
    - {name: background, use: BackgroundStatistics}
    - {name: embedding, use: Supervector}
    - {<<: *svm, params: {standardize: false}}
outer-product-svm:
  summary: SVM on the outer product of the frames.
  steps:
    - *features
    - *scale
    - {name: embedding, use: OuterProduct}
    - *svm
multiple-outer-product-svm:
  summary: SVM on one outer product before the vowel onset and one after.
  steps:
    - *features
    - *scale
    - &onset {name: onset, use: OnsetDetector}
    - {name: embedding, use: MultipleOuterProducts}
    - *svm
augmented-svm:
  summary: SVM on those two outer products and the frames around the vowel onset.
  steps:
    - *features
    - *scale
    - *onset
    - {name: embedding, use: AugmentedPattern}
    - *svm
anchor-svm:
  summary: SVM on the frames around the vowel onset.
  steps:
    - *features
    - *scale
    - *onset
    - {name: embedding, use: AnchorWindow}
    - *svm
compaction-svm:
  summary: SVM on frames dropped or repeated evenly to one length.
  steps:
    - *features
    - {name: embedding, use: LinearCompaction}
    - *svm
least-varying-svm:
  summary: SVM on frames brought to one length by dropping or repeating those that vary least.
  steps:
    - *features
    - *scale
    - {name: embedding, use: LeastVaryingFrames}
    - *svm
split-average-svm:
  summary: SVM on the mean frames of equal parts.
  steps:
    - *features
    - {name: embedding, use: SplitAverage}
    - *svm
varying-shift-svm:
  summary: SVM on a fixed number of frames, with the shift set by the duration. Needs audio.
  steps:
    - *features
    - {name: embedding, use: VaryingShift}
    - *svm
multiple-varying-shift-svm:
  summary: The same, with one shift before the vowel onset and one after. Needs audio.
  steps:
    - *features
    - *scale
    - *onset
    - {name: embedding, use: MultipleVaryingShift}
    - *svm
nearest-frame:
  summary: The class whose training frames lie nearest.
  steps:
    - *features
    - *scale
    - {name: classifier, use: NearestFrameClassifier}
vq:
  summary: The class whose codebook distorts the frames least.
  steps:
    - *features
    - *scale
    - {name: classifier, use: VQClassifier}
dtw:
  summary: The class of the nearest training sequence under dynamic time warping. The usual baseline for series.
  steps:
    - *features
    - *scale
    - {name: classifier, use: DTWClassifier}
mean-svm:
  summary: SVM on each feature's mean and variance. A cheap baseline.
  method: segment-svm
  params: {embedding: {n_segments: 1, covariance_type: diag}}
chance:
  summary: Always the commonest training class, or the mean.
  steps:
    - {name: classifier, use: Chance}
