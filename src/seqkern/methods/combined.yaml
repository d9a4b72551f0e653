# The methods that sum several kernels. docs/auto.md gives the reasons for each part.
auto:
  summary: The default. Least-squares SVM on a sum of Fisher, covariance and statistics kernels.
  steps:
    - {name: features, use: Descriptors}
    - {name: embedding, use: Views}
    - {name: classifier, use: KernelSumSVM, params: {standardize: [statistics]}}
encoder:
  summary: The same SVM on the middle layers of a pretrained encoder. Needs audio and the encoder extra.
  steps:
    - {name: features, use: EncoderStatistics}
    - {name: classifier, use: KernelSumSVM, params: {standardize: true, view_weights: 1.0}}
