# The methods of the two papers, with the settings that work best. The papers' own are in config.yaml.
gmm:
  summary: One Gaussian mixture a class.
  steps:
    - &features {name: features, use: "seqkern.features.front_end:FrontEnd", learns: false, stage: features}
    - {name: classifier, use: "seqkern.classifiers.gmm:GMMClassifier"}
vbgmm:
  summary: One variational Gaussian mixture a class, which drops the components it doesn't need.
  steps:
    - *features
    - {name: classifier, use: "seqkern.classifiers.gmm:VariationalGMMClassifier"}
dhmm:
  summary: One discrete HMM a class, on symbols from a kernel codebook.
  steps:
    - *features
    - &scale {name: scale, use: "seqkern.features.scaling:Standardize"}
    - &codebook
      name: codebook
      use: seqkern.clustering.codebook:Codebook
      stage: codebook
      after_fit: [assignment, n_members]
    - {name: classifier, use: "seqkern.classifiers.hmm:DiscreteHMMClassifier"}
cdhmm:
  summary: One continuous HMM a class, with Gaussian mixtures in its states.
  steps:
    - *features
    - *scale
    - {name: classifier, use: "seqkern.classifiers.hmm:GaussianHMMClassifier"}
string-svm:
  summary: SVM with the gap-weighted string kernel, on symbols from a kernel codebook.
  steps:
    - *features
    - *scale
    - *codebook
    - {name: classifier, use: "seqkern.classifiers.string_svm:StringSVM"}
score-vector-svm:
  summary: SVM on a sequence's likelihoods under one mixture for each training sequence.
  steps:
    - *features
    - {name: mixtures, use: "seqkern.embeddings.scores:UtteranceMixtures", learns: false}
    - {name: scores, use: "seqkern.embeddings.scores:ScoreVectors", learns: columns, stage: embed}
    - {name: classifier, use: "seqkern.classifiers.score_svm:ScoreVectorSVM"}
segment-svm:
  summary: SVM on the means and covariances of equal segments.
  steps:
    - *features
    - {name: embedding, use: "seqkern.embeddings.segments:SegmentModel", learns: false, stage: embed}
    - &svm {name: classifier, use: "seqkern.classifiers.svm:SVM"}
supervector-svm:
  summary: SVM on the means of a background mixture, adapted to each sequence.
  steps:
    - *features
    - {name: background, use: "seqkern.embeddings.supervectors:BackgroundStatistics", stage: embed}
    - {name: embedding, use: "seqkern.embeddings.supervectors:Supervector", learns: false}
    - {<<: *svm, params: {standardize: false}}
outer-product-svm:
  summary: SVM on the outer product of the frames.
  steps:
    - *features
    - *scale
    - {name: embedding, use: "seqkern.embeddings.outer_products:OuterProduct", learns: false}
    - *svm
multiple-outer-product-svm:
  summary: SVM on one outer product before the vowel onset and one after.
  steps:
    - *features
    - *scale
    - &onset {name: onset, use: "seqkern.features.onset:OnsetDetector", stage: embed}
    - {name: embedding, use: "seqkern.embeddings.outer_products:MultipleOuterProducts", learns: false}
    - *svm
augmented-svm:
  summary: SVM on those two outer products and the frames around the vowel onset.
  steps:
    - *features
    - *scale
    - *onset
    - {name: embedding, use: "seqkern.embeddings.outer_products:AugmentedPattern", learns: false}
    - *svm
anchor-svm:
  summary: SVM on the frames around the vowel onset.
  steps:
    - *features
    - *scale
    - *onset
    - {name: embedding, use: "seqkern.embeddings.mappings:AnchorWindow", learns: false}
    - *svm
compaction-svm:
  summary: SVM on frames dropped or repeated evenly to one length.
  steps:
    - *features
    - {name: embedding, use: "seqkern.embeddings.mappings:LinearCompaction"}
    - *svm
least-varying-svm:
  summary: SVM on frames brought to one length by dropping or repeating those that vary least.
  steps:
    - *features
    - *scale
    - {name: embedding, use: "seqkern.embeddings.mappings:LeastVaryingFrames"}
    - *svm
split-average-svm:
  summary: SVM on the mean frames of equal parts.
  steps:
    - *features
    - {name: embedding, use: "seqkern.embeddings.mappings:SplitAverage", learns: false}
    - *svm
varying-shift-svm:
  summary: SVM on a fixed number of frames, with the shift set by the duration. Needs audio.
  steps:
    - *features
    - {name: embedding, use: "seqkern.embeddings.mappings:VaryingShift", learns: false, stage: embed}
    - *svm
multiple-varying-shift-svm:
  summary: The same, with one shift before the vowel onset and one after. Needs audio.
  steps:
    - *features
    - *scale
    - *onset
    - {name: embedding, use: "seqkern.embeddings.mappings:MultipleVaryingShift", learns: false}
    - *svm
nearest-frame:
  summary: The class whose training frames lie nearest.
  steps:
    - *features
    - *scale
    - {name: classifier, use: "seqkern.classifiers.nearest:NearestFrameClassifier"}
vq:
  summary: The class whose codebook distorts the frames least.
  steps:
    - *features
    - *scale
    - {name: classifier, use: "seqkern.classifiers.nearest:VQClassifier"}
mean-svm:
  summary: SVM on each feature's mean and variance. A cheap baseline.
  method: segment-svm
  params: {embedding: {n_segments: 1, covariance_type: diag}}
chance:
  summary: Always the commonest training class.
  steps:
    - {name: classifier, use: "seqkern.classifiers.chance:Chance"}
