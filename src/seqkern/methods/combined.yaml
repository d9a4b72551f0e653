# The methods that sum several kernels. docs/auto.md gives the reasons for each part.
auto:
  summary: The default. Least-squares SVM on a sum of Fisher, covariance and statistics kernels.
  steps:
    - {name: features, use: "seqkern.features.descriptors:Descriptors", learns: false, stage: features}
    - {name: embedding, use: "seqkern.embeddings.views:Views"}
    - name: classifier
      use: seqkern.classifiers.kernel_sum_svm:KernelSumSVM
      params: {standardize: [statistics]}
encoder:
  summary: The same SVM on the middle layers of a pretrained encoder. Needs audio and the encoder extra.
  steps:
    - {name: features, use: "seqkern.features.encoder:EncoderStatistics", learns: false, stage: features}
    - name: classifier
      use: seqkern.classifiers.kernel_sum_svm:KernelSumSVM
      params: {standardize: true, view_weights: 1.0}
