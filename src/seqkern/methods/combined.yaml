# The methods that sum several kernels. docs/auto.md gives the reasons for each part.
auto:
  summary: The default. Least-squares SVM on a sum of kernels, trained on degraded copies of audio too.
  steps:
    - {name: features, use: Descriptors}
    - {name: embedding, use: Views}
    - name: classifier
      use: KernelSumSVM
      params: {standardize: [statistics, convolutions], priors: {convolutions: 2}}
encoder:
  summary: The same SVM on the middle layers of a pretrained encoder. Needs audio and the encoder extra.
  steps:
    - {name: features, use: EncoderStatistics}
    - {name: classifier, use: KernelSumSVM, params: {C: [1.0, 32.0], standardize: true, view_weights: 1.0}}
