# Every experiment, as data. Change a value here, in a file given with --configfile, or with --config KEY=VALUE.
# docs/configuration.md explains the form.

corpora: real   # real: EmoDB and AN4. demo: synthetic speech, which needs no download.
run: null       # Results go to results/<run>/: by default papers or demo. All runs share results/cache/.
seed: 0         # Seeds the splits and every step that learns.
repeats: 5      # How many random splits are averaged.
isolet: null    # The folder of your copy of ISOLET, which then replaces AN4.
letters: null   # Your own corpus of short words, in any form that `seqkern evaluate` reads.
emotions: null  # The same for the experiments on emotion.
engine: native  # What trains the HMMs: native, or pomegranate (an extra).

threads: 1        # Threads a job.
feature_jobs: 1   # Jobs that share the steps that run once for all folds.
fold_jobs: 1      # Jobs that share the folds of a family of experiments.
memory_mb: 2000   # What a job asks a cluster for.
minutes: 60

protocols:
  speaker-folds: {kind: speaker-folds, n_folds: 5}
  speaker-out: {kind: leave-one-speaker-out}
  sentence-folds: {kind: speaker-folds, group: sentence, n_folds: 5}
  random-80: {kind: random, test_share: 0.2}
  random-70: {kind: random, test_share: 0.3}
  one-random-70: {kind: random, test_share: 0.3, repeats: 1}
  given: {kind: given}   # ISOLET always takes this one: folders 1 to 4 train, and 5 tests.
  emobox: {kind: given, folds_file: emodb_emobox_folds.csv}

# Our reading of the kernel paper's settings for letters, by step. Tables 1 to 4 run with it and, beside that, without.
paper_settings:
  unscaled: {scale: null}   # The paper's Gaussian width means something only for cepstra as HTK scales them.
  implicit: {codebook: {anneal: true, assignment: mean-kernel, max_exact: 150000}}
  gaussian_width: {codebook: {gamma: 0.002}}   # exp(-|x - y|^2 / 500)
  string_kernel: {classifier: {length: 3, decay: 0.01, sqrt_counts: false}}
  hmm: {classifier: {n_states: 5}}
  two_gaussians: {classifier: {n_mix: 2}}
  unbounded: {classifier: {bound: null}}
  plain_products: {embedding: {constant: false}}
  varying_shift: {embedding: {n_frames: 40}}
  multiple_varying_shift: {embedding: {n_before: 15, n_after: 25}}

# Variants of the library's methods. Add your own here, or give whole `steps`.
methods:
  # The kernel paper, on emotions.
  paper-score-vectors:
    method: score-vector-svm
    params: {features: &emotion_frames {window: 0.02}, classifier: {own_score: keep, bound: null}}
  paper-segments:
    method: segment-svm
    params: {features: *emotion_frames, embedding: {n_components: 1}, classifier: {bound: null}}
  paper-segment-mixtures:
    method: paper-segments
    params: {embedding: {n_components: 2, covariance_type: full}}

  # The supervector paper.
  paper-gmm:
    steps:
      - name: features
        use: FrontEnd
        params: &narrow_band {low_hz: 20, high_hz: 3000, normalize: true, denoise: true}
      # Spherical and PPCA covariances would otherwise see the largest cepstra alone.
      - {name: scale, use: Standardize, params: {bound: null}}
      - name: classifier
        use: GMMClassifier
        params: {n_components: 64, covariance_type: diag, init: kmeans, max_iter: 1, tol: 0}
  paper-gmm-svm:
    method: supervector-svm
    params:
      features: *narrow_band
      background: {n_components: 128}
      embedding: {relevance: 16}
      classifier: {kernels: [gaussian]}
  searched-gmm:
    method: paper-gmm
    grid: {classifier: {n_components: [16, 32, 64, 128]}}
    search: {n_folds: 2}
  searched-gmm-svm:
    method: paper-gmm-svm
    grid: {background: {n_components: [32, 64, 128]}, embedding: {relevance: [1, 4, 16]}}
    search: {n_folds: 2}

  # The leaderboard's peers.
  compare-svm:
    steps:
      - {name: features, use: "benchmarks.peers:ComParE"}
      - {name: classifier, use: "benchmarks.peers:LinearSVM"}
  hmmlearn:
    steps:
      - {name: features, use: FrontEnd}
      - {name: scale, use: Standardize}
      - {name: classifier, use: "benchmarks.peers:HmmlearnClassifier"}

tables:
  table1:
    title: Discrete HMMs in the input space and in kernel spaces (the kernel paper's Table 1)
    <<: &letters
      corpus: letters
      published_on: ISOLET
      note: On another corpus, only the rankings compare. The library's defaults were chosen on AN4.
      columns:
        main: {protocol: speaker-folds}
        beside: {protocol: speaker-folds, settings: defaults}
    kind: Discrete HMM
    headings: [Space, Clustering]
    rows:
      input: &input_dhmm
        cells: [Input, k-means]
        published: 65.1
        method: dhmm
        params: &kmeans {codebook: {kernel: linear, per_class: false, n_clusters: 64}}
        paper: [unscaled, hmm]
      polynomial-explicit: &polynomial_dhmm
        cells: [Polynomial, "Explicit, all-class"]
        published: 67.96
        method: dhmm
        params: &explicit {codebook: {kernel: polynomial, explicit: true, per_class: false, n_clusters: 64}}
        paper: [unscaled, hmm]
      polynomial-all:
        cells: [Polynomial, "Implicit, all-class"]
        published: 66.11
        method: dhmm
        params: {codebook: {kernel: polynomial, per_class: false, n_clusters: 64, utterances_per_class: 30}}
        paper: [unscaled, hmm, implicit]
      polynomial-classwise:
        cells: [Polynomial, "Implicit, class-wise"]
        published: 63.15
        method: dhmm
        params: {codebook: {kernel: polynomial, per_class: true, n_clusters: 8}}
        paper: [unscaled, hmm, implicit]
      gaussian-all:
        cells: [Gaussian, "Implicit, all-class"]
        published: 65.19
        method: dhmm
        params: {codebook: {kernel: gaussian, per_class: false, n_clusters: 64, utterances_per_class: 30}}
        paper: [unscaled, hmm, implicit, gaussian_width]
      gaussian-classwise: &gaussian_dhmm
        cells: [Gaussian, "Implicit, class-wise"]
        published: 70.74
        method: dhmm
        params: &classwise {codebook: {kernel: gaussian, per_class: true, n_clusters: 8}}
        paper: [unscaled, hmm, implicit, gaussian_width]

  table2:
    title: The string kernel against discrete HMMs (the kernel paper's Table 2)
    <<: *letters
    headings: [Quantising space, Model]
    rows:
      input-dhmm: {<<: *input_dhmm, cells: [Input, Discrete HMM], published: 65.19}
      input-svm:
        cells: [Input, String kernel SVM]
        published: 82.41
        method: string-svm
        params: *kmeans
        paper: [unscaled, string_kernel]
      polynomial-dhmm: {<<: *polynomial_dhmm, cells: [Polynomial, Discrete HMM]}
      polynomial-svm:
        cells: [Polynomial, String kernel SVM]
        published: 88.89
        method: string-svm
        params: *explicit
        paper: [unscaled, string_kernel]
      gaussian-dhmm: {<<: *gaussian_dhmm, cells: [Gaussian, Discrete HMM]}
      gaussian-svm:
        cells: [Gaussian, String kernel SVM]
        published: 95.55
        method: string-svm
        params: *classwise
        paper: [unscaled, string_kernel, implicit, gaussian_width]

  table3:
    title: Discrete and continuous HMMs (the kernel paper's Table 3)
    <<: *letters
    headings: [Model, Space]
    rows:
      input-dhmm: {<<: *input_dhmm, cells: [Discrete HMM, Input], published: 65.19}
      polynomial-dhmm: {<<: *polynomial_dhmm, cells: [Discrete HMM, Polynomial]}
      input-cdhmm: {cells: [Continuous HMM, Input], published: 82.96, method: cdhmm, paper: [unscaled, hmm, two_gaussians]}
      polynomial-cdhmm:
        cells: [Continuous HMM, Polynomial]
        published: 93.24
        method: cdhmm
        params: {classifier: {degree: 2, n_mix: 1}}
        paper: [unscaled, hmm]

  table4:
    title: SVMs on patterns of fixed length (the kernel paper's Table 4)
    <<: *letters
    headings: [Mapping]
    rows:
      compaction: {cells: [Linear compaction and elongation], published: 71.67, method: compaction-svm, paper: [unbounded]}
      outer: {cells: [Single outer product], published: 81.48, method: outer-product-svm, paper: [unscaled, unbounded, plain_products]}
      multiple-outer: {cells: [Multiple outer products], published: 84.44, method: multiple-outer-product-svm, paper: [unscaled, unbounded, plain_products]}
      augmented: {cells: [Augmented pattern], published: 86.9, method: augmented-svm, paper: [unscaled, unbounded, plain_products]}
      shift: {cells: [Varying frame shift], published: 70.56, method: varying-shift-svm, paper: [unbounded, varying_shift]}
      multiple-shift:
        cells: [Multiple varying frame shift]
        published: 82.63
        method: multiple-varying-shift-svm
        paper: [unscaled, unbounded, multiple_varying_shift]

  table5:
    title: GMM score vectors (the kernel paper's Table 5)
    <<: &emotions
      corpus: emotions
      published_on: 494 recordings of EmoDB
      columns:
        main: {protocol: random-80}
        beside: {protocol: speaker-out}
    kind: Score vectors
    headings: [Components]
    rows:
      '2': {method: paper-score-vectors, cells: [2], published: 66.67, params: {mixtures: {n_components: 2}}}
      '3': {method: paper-score-vectors, cells: [3], published: 70.48, params: {mixtures: {n_components: 3}}}
      '4': {method: paper-score-vectors, cells: [4], published: 53.33, params: {mixtures: {n_components: 4}}}

  table6:
    title: Segment models, one Gaussian a segment (the kernel paper's Table 6)
    <<: *emotions
    kind: One Gaussian
    headings: [Segments, Covariance]
    dimensions: true
    rows:
      diag-1: {method: paper-segments, cells: [1, Diagonal], published: 60.0, params: {embedding: {n_segments: 1, covariance_type: diag}}}
      diag-2: {method: paper-segments, cells: [2, Diagonal], published: 56.19, params: {embedding: {n_segments: 2, covariance_type: diag}}}
      diag-3: {method: paper-segments, cells: [3, Diagonal], published: 60.0, params: {embedding: {n_segments: 3, covariance_type: diag}}}
      diag-4: {method: paper-segments, cells: [4, Diagonal], published: 58.1, params: {embedding: {n_segments: 4, covariance_type: diag}}}
      diag-5: {method: paper-segments, cells: [5, Diagonal], published: 58.1, params: {embedding: {n_segments: 5, covariance_type: diag}}}
      diag-6: {method: paper-segments, cells: [6, Diagonal], published: 49.52, params: {embedding: {n_segments: 6, covariance_type: diag}}}
      full-1: {method: paper-segments, cells: [1, Full], published: 63.81, params: {embedding: {n_segments: 1, covariance_type: full}}}
      full-2: {method: paper-segments, cells: [2, Full], published: 66.67, params: {embedding: {n_segments: 2, covariance_type: full}}}
      full-3: {method: paper-segments, cells: [3, Full], published: 64.76, params: {embedding: {n_segments: 3, covariance_type: full}}}
      full-4: {method: paper-segments, cells: [4, Full], published: 71.43, params: {embedding: {n_segments: 4, covariance_type: full}}}
      full-5: {method: paper-segments, cells: [5, Full], published: 72.38, params: {embedding: {n_segments: 5, covariance_type: full}}}
      full-6: {method: paper-segments, cells: [6, Full], published: 65.71, params: {embedding: {n_segments: 6, covariance_type: full}}}

  table7:
    title: Segment models, two Gaussians a segment (the kernel paper's Table 7)
    <<: *emotions
    kind: Two Gaussians
    headings: [Segments]
    dimensions: true
    rows:
      '1': {method: paper-segment-mixtures, cells: [1], published: 53.33, params: {embedding: {n_segments: 1}}}
      '2': {method: paper-segment-mixtures, cells: [2], published: 57.14, params: {embedding: {n_segments: 2}}}
      '3': {method: paper-segment-mixtures, cells: [3], published: 54.29, params: {embedding: {n_segments: 3}}}
      '4': {method: paper-segment-mixtures, cells: [4], published: 62.86, params: {embedding: {n_segments: 4}}}

  table8:
    title: The approaches to emotion compared (the kernel paper's Table 8)
    <<: *emotions
    note: The paper's VBGMM keeps anger 14, boredom 16, disgust 12, fear 13, happiness 14, neutral 12 and sadness 10 components.
    headings: [Classifier, Input]
    rows:
      gmm:
        cells: [GMM, MFCC]
        published: 64.73
        method: gmm
        params: &mixtures {features: *emotion_frames, classifier: {n_components: 25, covariance_type: diag}}
      vbgmm: {cells: [VBGMM, MFCC], published: 67.62, method: vbgmm, params: *mixtures}
      scores: {cells: [SVM, Score vector], published: 70.48, method: paper-score-vectors, params: {mixtures: {n_components: 3}}}
      diag:
        cells: [SVM, "One segment, diagonal"]
        published: 60.0
        method: paper-segments
        params: {embedding: {n_segments: 1, covariance_type: diag}}
      full:
        cells: [SVM, "Five segments, full"]
        published: 72.38
        method: paper-segments
        params: {embedding: {n_segments: 5, covariance_type: full}}
      mixtures:
        cells: [SVM, "Four segments, two Gaussians"]
        published: 62.86
        method: paper-segment-mixtures
        params: {embedding: {n_segments: 4}}

  further:
    title: Methods that the kernel paper describes but doesn't score
    corpus: letters
    columns:
      main: {protocol: speaker-folds, settings: defaults}
    headings: [Method]
    rows:
      anchor: {cells: [Anchor-point window], method: anchor-svm}
      split: {cells: [Split and average], method: split-average-svm}
      least-varying: {cells: [Dropping or repeating the least varying frames], method: least-varying-svm}
      nearest: {cells: [Nearest neighbour over frames], method: nearest-frame}
      vq: {cells: [VQ distortion], method: vq}

  headline:
    title: The supervector paper's two classifiers
    corpus: emotions
    metric: uar
    published_on: 500 recordings of EmoDB
    against_the_rest: true
    note: >-
      The paper's score is the mean recall of a positive and a negative class, which we take for each emotion against
      the rest. UAR is over all the emotions. "Best on test" is the highest UAR in the sweeps, picked by test score as
      the paper does, and so is optimistic. Searched settings are chosen inside each training fold.
    columns:
      main: {protocol: random-70}
      beside: {protocol: speaker-out}
      sentences: {protocol: sentence-folds}
    headings: [Classifier, Settings]
    rows:
      gmm: {cells: [GMM, 64 components], published: 82.7, method: paper-gmm, best_of: [gmm_svm_fig4/*]}
      gmm-svm:
        cells: [GMM-SVM, "128 components, relevance 16"]
        published: 89.49
        method: paper-gmm-svm
        best_of: [gmm_svm_fig9/RBF/*, gmm_svm_fig10/RBF/*]
      searched-gmm: {cells: [GMM, Searched], method: searched-gmm, columns: [main]}
      searched-gmm-svm: {cells: [GMM-SVM, Searched], method: searched-gmm-svm, columns: [main]}
      full-band-gmm: {cells: [GMM, "64 components, full band"], method: paper-gmm, params: &full_band {features: {high_hz: null}}, columns: [main]}
      full-band-gmm-svm: {cells: [GMM-SVM, "128 components, full band"], method: paper-gmm-svm, params: *full_band, columns: [main]}

sweeps:
  gmm_svm_fig3:
    title: GMM recall against the amount of training data (the supervector paper's Figure 3)
    <<: &both_protocols
      corpus: emotions
      metric: uar
      columns:
        main: {protocol: random-70}
        beside: {protocol: speaker-out}
    x: {label: Share of the training fold, parameter: protocol.train_share, values: [0.1, 0.25, 0.5, 0.75, 1.0], demo_values: [0.25, 1.0]}
    series: &gmm {GMM: {method: paper-gmm}}
    by_class: true
  gmm_svm_fig4:
    title: GMM components, after one EM iteration (the supervector paper's Figure 4)
    <<: *both_protocols
    x: {label: Components, parameter: classifier.n_components, values: [1, 2, 4, 8, 16, 32, 64, 128, 256], demo_values: [1, 4, 16, 64]}
    published: {x: 64, score: 82.7}
    against_the_rest: true
    series: *gmm
    by_class: true
  gmm_svm_fig5:
    title: EM iterations, by the number of components (the supervector paper's Figure 5)
    <<: &one_split
      corpus: emotions
      metric: uar
      columns:
        main: {protocol: one-random-70}
    x: &iterations
      label: EM iterations
      parameter: classifier.max_iter
      values: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
      demo_values: [1, 5, 20]
    published: {x: 1}
    series:
      1 component: {method: paper-gmm, params: {classifier: {n_components: 1}}}
      4 components: {method: paper-gmm, params: {classifier: {n_components: 4}}}
      16 components: {method: paper-gmm, params: {classifier: {n_components: 16}}}
      64 components: {method: paper-gmm}
      256 components: {method: paper-gmm, params: {classifier: {n_components: 256}}}
  gmm_svm_fig6:
    title: EM iterations for each emotion, with 64 components (the supervector paper's Figure 6)
    <<: *one_split
    x: *iterations
    published: {x: 1}
    series: *gmm
    by_class: true
  gmm_svm_fig7:
    title: Initialisation, before one EM iteration (the supervector paper's Figure 7)
    <<: *both_protocols
    x: &components {label: Components, parameter: classifier.n_components, values: [4, 16, 64], demo_values: [4, 64]}
    published: {x: 64}
    series:
      k-means: {method: paper-gmm}
      Fuzzy c-means: {method: paper-gmm, params: {classifier: {init: fuzzy, fuzziness: 2}}}
  gmm_svm_fig8:
    title: Covariance types (the supervector paper's Figure 8)
    <<: *both_protocols
    x: *components
    published: {x: 64}
    series:
      Diagonal: {method: paper-gmm}
      Full: {method: paper-gmm, params: {classifier: {covariance_type: full}}}
      Spherical: {method: paper-gmm, params: {classifier: {covariance_type: spherical}}}
      PPCA: {method: paper-gmm, params: {classifier: {covariance_type: ppca}}}
  gmm_svm_fig9:
    title: GMM-SVM, by the background model's components (the supervector paper's Figure 9)
    <<: *both_protocols
    x: {label: Components, parameter: background.n_components, values: [8, 16, 32, 64, 128, 256], demo_values: [8, 32, 128]}
    published: {x: 128, score: 89.49}
    against_the_rest: true
    series:
      RBF: {method: paper-gmm-svm}
      Linear: {method: paper-gmm-svm, params: {classifier: {kernels: [linear]}}}
  gmm_svm_fig10:
    title: GMM-SVM with 128 components, by the relevance factor (the supervector paper's Figure 10)
    <<: *both_protocols
    x: {label: Relevance factor, parameter: embedding.relevance, values: [1, 2, 4, 8, 16, 32, 64], demo_values: [1, 16, 64]}
    published: {x: 16}
    series: &gmm_svm {RBF: {method: paper-gmm-svm}}
  # The supervector paper announces the next three, and doesn't show them.
  gmm_heaviest:
    title: The GMM with only the heaviest of its 64 components
    <<: &one_split_and_speakers
      <<: *one_split
      columns:
        main: {protocol: one-random-70}
        beside: {protocol: speaker-out}
    x: {label: Components kept, parameter: classifier.n_heaviest, values: [8, 16, 32, null], demo_values: [16, null]}
    series: *gmm
  gmm_svm_heaviest:
    title: The GMM-SVM with only the heaviest of its 128 components
    <<: *one_split_and_speakers
    x: {label: Components kept, parameter: background.n_heaviest, values: [16, 32, 64, null], demo_values: [32, null]}
    series: *gmm_svm
  gmm_svm_iterations:
    title: The GMM-SVM, by the background model's EM iterations
    <<: *one_split
    x: {label: EM iterations, parameter: background.max_iter, values: [1, 2, 5, 10, 20, 50, 100], demo_values: [1, 5, 20]}
    series: *gmm_svm
  members:
    title: Kernel VQ with the S members nearest each centre (Gaussian, class-wise)
    corpus: letters
    columns:
      main: {protocol: speaker-folds}
    x: {label: "S, members a cluster", parameter: codebook.n_members, values: [1, 3, 10, 30, 100, null], demo_values: [1, 10, null]}
    series:
      Discrete HMM: {method: dhmm, params: *classwise, paper: [unscaled, hmm, implicit, gaussian_width]}
    time_of: quantise

# `each` makes every match a rival of its own. A setting counts as best if it falls less than `margin` points short.
claims:
  Kernel paper:
    classwise-gaussian:
      text: Discrete HMMs do better on a class-wise Gaussian codebook than on a k-means one.
      subject: table1/gaussian-classwise
      beats: [table1/input]
    explicit-polynomial:
      text: Discrete HMMs do better on an explicit polynomial codebook than on a k-means one.
      subject: table1/polynomial-explicit
      beats: [table1/input]
    gaussian-over-polynomial:
      text: Implicit clustering is better with the Gaussian kernel than with the polynomial.
      subject: table1/gaussian-*
      beats: ["table1/polynomial-[ac]*"]
    string-kernel:
      text: The string kernel beats discrete HMMs on the same symbols.
      subject: table2/*-svm
      beats: [table2/*-dhmm]
    string-kernel-best:
      text: The string kernel on Gaussian symbols beats every other approach to letters.
      subject: table2/gaussian-svm
      beats: ["table[1-4]/*"]
      each: true
    continuous:
      text: Continuous HMMs in the input space beat discrete HMMs.
      subject: table3/input-cdhmm
      beats: [table3/input-dhmm, table3/polynomial-dhmm]
    polynomial-continuous:
      text: Continuous HMMs do better in the polynomial space than in the input space.
      subject: table3/polynomial-cdhmm
      beats: [table3/input-cdhmm]
    multiple-shift:
      text: Multiple varying shifts beat one varying shift and linear compaction.
      subject: table4/multiple-shift
      beats: [table4/shift, table4/compaction]
    multiple-shift-as-hmm:
      text: Multiple varying shifts and continuous HMMs score about the same.
      subject: table4/multiple-shift
      equals: [table3/input-cdhmm]
    multiple-outer:
      text: Multiple outer products beat a single one and linear compaction.
      subject: table4/multiple-outer
      beats: [table4/outer, table4/compaction]
    augmented:
      text: The augmented pattern is the best mapping to a fixed length.
      subject: table4/augmented
      beats: [table4/*]
      each: true
    three-components: {text: Score vectors are best with three components., subject: table5/3, beats: [table5/*], each: true, margin: 3}
    full-covariance: {text: Segment models do better with full covariances than diagonal., subject: table6/full-*, beats: [table6/diag-*]}
    five-segments: {text: Five segments are best., subject: table6/full-5, beats: [table6/full-*], each: true, margin: 3}
    mixtures-over-diagonal: {text: Two Gaussians a segment beat one diagonal Gaussian., subject: table7/*, beats: ["table6/diag-[1-4]"]}
    full-over-mixtures: {text: One full Gaussian a segment beats two., subject: "table6/full-[1-4]", beats: [table7/*]}
    variational: {text: The variational GMM beats the GMM., subject: table8/vbgmm, beats: [table8/gmm]}
    score-vectors: {text: Score vectors beat both GMM classifiers., subject: table8/scores, beats: [table8/gmm, table8/vbgmm]}
    segments-best: {text: Full-covariance segment models beat every other approach to emotion., subject: table8/full, beats: [table8/*], each: true}
  Supervector paper:
    more-data: {text: More training data helps the GMM., subject: gmm_svm_fig3/GMM/1.0, beats: [gmm_svm_fig3/GMM/0.25]}
    components: {text: The GMM is best with 64 components., subject: gmm_svm_fig4/GMM/64, beats: [gmm_svm_fig4/*], each: true, margin: 3}
    iterations: {text: EM iterations after the first make no difference., subject: gmm_svm_fig5/*/1, equals: [gmm_svm_fig5/*]}
    initialisation: {text: k-means is a better start than fuzzy c-means., subject: gmm_svm_fig7/k-means/64, beats: [gmm_svm_fig7/Fuzzy*/64]}
    diagonal:
      text: Diagonal covariances beat full, spherical and PPCA ones.
      subject: gmm_svm_fig8/Diagonal/64
      beats: [gmm_svm_fig8/*/64]
      each: true
    background: {text: The GMM-SVM is best with 128 components., subject: gmm_svm_fig9/RBF/128, beats: [gmm_svm_fig9/RBF/*], each: true, margin: 3}
    relevance: {text: The best relevance factor is 16., subject: gmm_svm_fig10/RBF/16, beats: [gmm_svm_fig10/*], each: true, margin: 3}
    hybrid: {text: The GMM-SVM beats the GMM., subject: headline/gmm-svm, beats: [headline/gmm]}

# Other ways to read the papers. Each runs some of the main columns' experiments again, for tables/sensitivity.csv.
readings:
  new-speakers:
    title: New speakers, and vectors not standardised
    why: The kernel paper says neither that its split of EmoDB was random, nor that it standardised its vectors.
    protocol: speaker-out
    changes:
      table[567]/*: &unstandardised {params: {classifier: {standardize: false}}}
      table8/[!gv]*: *unstandardised
      table8/*gmm: {}
  normalised:
    title: A normalised explicit codebook
    why: The kernel paper normalises its polynomial kernel, and doesn't say whether it normalises the monomials too.
    changes:
      table1/polynomial-explicit: &normalised {params: {codebook: {normalize: true}}}
      table2/polynomial-*: *normalised
      table3/polynomial-dhmm: *normalised
  harder-clusters:
    title: Fuzzy c-means with the exponent 1.2
    why: >-
      The supervector paper gives no exponent. The usual one is 2, which in 39 dimensions draws every centre towards the
      mean of the data.
    after_the_fact: false
    changes:
      gmm_svm_fig7/Fuzzy*: {params: {classifier: {fuzziness: 1.2}}}
  own-codebook:
    title: Each utterance quantised by its own class's eight clusters
    why: Test utterances are quantised with the help of their labels, to see whether that mistake would give the published scores.
    leaks: true
    changes:
      table2/gaussian-*: {use: {codebook: "seqkern.papers.leak:OwnClassCodebook"}}
  own-symbols:
    title: Each utterance quantised by its own class's clusters, numbered apart
    why: No two classes then share a symbol.
    leaks: true
    changes:
      table2/gaussian-*: {use: {codebook: "seqkern.papers.leak:OwnClassSymbols"}}

# `snakemake leaderboard`: real corpora only, from a checkout, with the `encoder` and `bench` extras.
leaderboard:
  emodb-speakers:
    title: EmoDB, one speaker out
    <<: &emodb {corpus: emodb, metric: uar, methods: [auto, encoder, compare-svm]}
    protocol: speaker-out
  emodb-random:
    title: EmoDB, random 70/30
    <<: *emodb
    protocol: random-70
    outside: The supervector paper 89.49, each emotion against the rest
  emodb-emobox:
    title: EmoDB, EmoBox's folds
    <<: *emodb
    protocol: emobox
    outside: WavLM large 92.58
  an4:
    title: AN4 E-set, five speaker folds
    <<: &words {metric: accuracy, methods: [auto, encoder, hmmlearn]}
    corpus: an4-eset
    protocol: speaker-folds
  fsdd-speakers:
    title: FSDD, one speaker out
    <<: *words
    corpus: fsdd
    protocol: speaker-out
  fsdd-official:
    title: FSDD, official split
    <<: *words
    corpus: fsdd
    protocol: given
    outside: PyRCN 98.67
