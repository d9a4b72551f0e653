# Every experiment, as data. Change a value here, in a file given with --configfile, or with --config KEY=VALUE.
# docs/configuration.md explains the form.

corpora: real   # real: EmoDB and AN4. demo: synthetic speech, which needs no download.
run: null       # Results go to results/<run>/: by default papers or demo. All runs share results/cache/.
seed: 0         # Seeds the splits and every step that learns.
repeats: 5      # How many random splits are averaged.
isolet: null    # The folder of your copy of ISOLET, which then replaces AN4.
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

# The kernel paper's settings for letters, by step. Tables 1 to 4 run with them and, beside that, without.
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
    title: Table 1. Discrete HMMs in the input space and in kernel spaces
    <<: &letters
      corpus: letters
      published_on: ISOLET
      note: On another corpus, only the rankings compare. The library's defaults were chosen on AN4.
      columns:
        main: {protocol: speaker-folds}
        beside: {protocol: speaker-folds, settings: defaults}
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
    title: Table 2. The string kernel against discrete HMMs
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
    title: Table 3. Discrete and continuous HMMs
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
    title: Table 4. SVMs on patterns of fixed length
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
    title: Table 5. GMM score vectors
    <<: &emotions
      corpus: emotions
      published_on: 494 recordings of EmoDB
      columns:
        main: {protocol: random-80}
        beside: {protocol: speaker-out}
    headings: [Components]
    rows:
      '2': {method: paper-score-vectors, cells: [2], published: 66.67, params: {mixtures: {n_components: 2}}}
      '3': {method: paper-score-vectors, cells: [3], published: 70.48, params: {mixtures: {n_components: 3}}}
      '4': {method: paper-score-vectors, cells: [4], published: 53.33, params: {mixtures: {n_components: 4}}}

  table6:
    title: Table 6. Segment models, one Gaussian a segment
    <<: *emotions
    headings: [Segments, Covariance]
    pivot: true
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
    title: Table 7. Segment models, two Gaussians a segment
    <<: *emotions
    headings: [Segments]
    dimensions: true
    rows:
      '1': {method: paper-segment-mixtures, cells: [1], published: 53.33, params: {embedding: {n_segments: 1}}}
      '2': {method: paper-segment-mixtures, cells: [2], published: 57.14, params: {embedding: {n_segments: 2}}}
      '3': {method: paper-segment-mixtures, cells: [3], published: 54.29, params: {embedding: {n_segments: 3}}}
      '4': {method: paper-segment-mixtures, cells: [4], published: 62.86, params: {embedding: {n_segments: 4}}}

  table8:
    title: Table 8. The approaches to emotion compared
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
    note: >-
      Component counts and relevance factors are chosen inside each training fold. "Best on test" is the top of the
      sweeps, picked by test score as the paper does, and so is optimistic.
    columns:
      main: {protocol: random-70}
      beside: {protocol: speaker-out}
      sentences: {protocol: sentence-folds}
    headings: [Classifier, Band]
    rows:
      gmm: {cells: [GMM, 20 to 3000 Hz], published: 82.7, method: searched-gmm, best_of: [gmm_svm_fig4/*]}
      gmm-svm:
        cells: [GMM-SVM, 20 to 3000 Hz]
        published: 89.49
        method: searched-gmm-svm
        best_of: [gmm_svm_fig9/RBF/*, gmm_svm_fig10/RBF/*]
      full-band-gmm: {cells: [GMM, Full], method: searched-gmm, params: &full_band {features: {high_hz: null}}, columns: [main]}
      full-band-gmm-svm: {cells: [GMM-SVM, Full], method: searched-gmm-svm, params: *full_band, columns: [main]}

sweeps:
  gmm_svm_fig3:
    title: Supervector paper, Figure 3. GMM recall against the amount of training data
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
    title: Supervector paper, Figure 4. GMM components, after one EM iteration
    <<: *both_protocols
    x: {label: Components, parameter: classifier.n_components, values: [1, 2, 4, 8, 16, 32, 64, 128, 256], demo_values: [1, 4, 16, 64]}
    series: *gmm
    by_class: true
  gmm_svm_fig5:
    title: Supervector paper, Figure 5. EM iterations, by the number of components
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
    series:
      1 component: {method: paper-gmm, params: {classifier: {n_components: 1}}, up_to: 100}
      4 components: {method: paper-gmm, params: {classifier: {n_components: 4}}, up_to: 100}
      16 components: {method: paper-gmm, params: {classifier: {n_components: 16}}, up_to: 100}
      64 components: {method: paper-gmm}
      256 components: {method: paper-gmm, params: {classifier: {n_components: 256}}, up_to: 100}
  gmm_svm_fig6:
    title: Supervector paper, Figure 6. EM iterations for each emotion, with 64 components
    <<: *one_split
    x: *iterations
    series: *gmm
    by_class: true
  gmm_svm_fig7:
    title: Supervector paper, Figure 7. Initialisation, before one EM iteration
    <<: *both_protocols
    x: &components {label: Components, parameter: classifier.n_components, values: [4, 16, 64], demo_values: [4, 16]}
    series:
      k-means: {method: paper-gmm}
      Fuzzy c-means: {method: paper-gmm, params: {classifier: {init: fuzzy}}}
  gmm_svm_fig8:
    title: Supervector paper, Figure 8. Covariance types
    <<: *both_protocols
    x: *components
    series:
      Diagonal: {method: paper-gmm}
      Full: {method: paper-gmm, params: {classifier: {covariance_type: full}}}
      Spherical: {method: paper-gmm, params: {classifier: {covariance_type: spherical}}}
      PPCA: {method: paper-gmm, params: {classifier: {covariance_type: ppca}}}
  gmm_svm_fig9:
    title: Supervector paper, Figure 9. GMM-SVM, by the background model's components
    <<: *both_protocols
    x: {label: Components, parameter: background.n_components, values: [8, 16, 32, 64, 128, 256], demo_values: [8, 32, 128]}
    series:
      RBF: {method: paper-gmm-svm}
      Linear: {method: paper-gmm-svm, params: {classifier: {kernels: [linear]}}}
  gmm_svm_fig10:
    title: Supervector paper, Figure 10. GMM-SVM with 128 components, by the relevance factor
    <<: *both_protocols
    x: {label: Relevance factor, parameter: embedding.relevance, values: [1, 2, 4, 8, 16, 32, 64], demo_values: [1, 16, 64]}
    series: &gmm_svm {RBF: {method: paper-gmm-svm}}
  gmm_heaviest:
    title: Announced, not shown. GMM with the heaviest of 64 components
    <<: &one_split_and_speakers
      <<: *one_split
      columns:
        main: {protocol: one-random-70}
        beside: {protocol: speaker-out}
    x: {label: Components kept, parameter: classifier.n_heaviest, values: [8, 16, 32, null], demo_values: [16, null]}
    series: *gmm
  gmm_svm_heaviest:
    title: Announced, not shown. GMM-SVM with the heaviest of 128 components
    <<: *one_split_and_speakers
    x: {label: Components kept, parameter: background.n_heaviest, values: [16, 32, 64, null], demo_values: [32, null]}
    series: *gmm_svm
  gmm_svm_iterations:
    title: Announced, not shown. GMM-SVM, by the background model's EM iterations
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

# Listed before any result was seen.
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
    three-components: {text: Score vectors are best with three components., subject: table5/3, beats: [table5/*], each: true}
    full-covariance: {text: Segment models do better with full covariances than diagonal., subject: table6/full-*, beats: [table6/diag-*]}
    five-segments: {text: Five segments are best., subject: table6/full-5, beats: [table6/full-*], each: true}
    mixtures-over-diagonal: {text: Two Gaussians a segment beat one diagonal Gaussian., subject: table7/*, beats: ["table6/diag-[1-4]"]}
    full-over-mixtures: {text: One full Gaussian a segment beats two., subject: "table6/full-[1-4]", beats: [table7/*]}
    variational: {text: The variational GMM beats the GMM., subject: table8/vbgmm, beats: [table8/gmm]}
    score-vectors: {text: Score vectors beat both GMM classifiers., subject: table8/scores, beats: [table8/gmm, table8/vbgmm]}
    segments-best: {text: Full-covariance segment models beat every other approach to emotion., subject: table8/full, beats: [table8/*], each: true}
  Supervector paper:
    more-data: {text: More training data helps the GMM., subject: gmm_svm_fig3/GMM/1.0, beats: [gmm_svm_fig3/GMM/0.25]}
    components: {text: The GMM is best with 64 components., subject: gmm_svm_fig4/GMM/64, beats: [gmm_svm_fig4/*], each: true}
    iterations: {text: EM iterations after the first make no difference., subject: gmm_svm_fig5/*/1, equals: [gmm_svm_fig5/*]}
    initialisation: {text: k-means is a better start than fuzzy c-means., subject: gmm_svm_fig7/k-means/*, beats: [gmm_svm_fig7/Fuzzy*]}
    diagonal:
      text: Diagonal covariances beat full, spherical and PPCA ones.
      subject: gmm_svm_fig8/Diagonal/*
      beats: [gmm_svm_fig8/Full/*, gmm_svm_fig8/Spherical/*, gmm_svm_fig8/PPCA/*]
    background: {text: The GMM-SVM is best with 128 components., subject: gmm_svm_fig9/RBF/128, beats: [gmm_svm_fig9/RBF/*], each: true}
    relevance: {text: The best relevance factor is 16., subject: gmm_svm_fig10/RBF/16, beats: [gmm_svm_fig10/*], each: true}
    hybrid: {text: The GMM-SVM beats the GMM., subject: headline/gmm-svm, beats: [headline/gmm]}

# `snakemake leaderboard`: real corpora only, from a checkout, with the `encoder` and `bench` extras.
leaderboard:
  emodb-speakers:
    title: EmoDB, one speaker out
    <<: &emodb {corpus: emodb, metric: uar, methods: [auto, encoder, compare-svm]}
    protocol: speaker-out
    outside: wav2vec 87, or 93 with speaker normalisation
    aims: {auto: 85, encoder: 96.5}
  emodb-random:
    title: EmoDB, random 70/30
    <<: *emodb
    protocol: random-70
    outside: The supervector paper 89.49
    aims: {auto: 91}
  emodb-emobox:
    title: EmoDB, EmoBox's folds
    <<: *emodb
    protocol: emobox
    outside: WavLM large 92.58
    aims: {auto: 93, encoder: 97}
  an4:
    title: AN4 E-set, five speaker folds
    <<: &words {metric: accuracy, methods: [auto, encoder, hmmlearn]}
    corpus: an4-eset
    protocol: speaker-folds
    outside: –
    aims: {auto: 94, encoder: 96}
  fsdd-speakers:
    title: FSDD, one speaker out
    <<: *words
    corpus: fsdd
    protocol: speaker-out
    outside: –
    aims: {auto: 95, encoder: 98}
  fsdd-official:
    title: FSDD, official split
    <<: *words
    corpus: fsdd
    protocol: given
    outside: PyRCN 98.67
    aims: {auto: 99.3}
