# docs/projects.md explains the main keys, and tells where each section is described.

source: data/emoji  # a folder or file; its layout is recognised
seed: 0
test_fraction: 0.3  # where the source has no split of its own
evaluate_on: test  # test, validation (to choose settings), none (train on every label)
rho: 0.01  # pulls RIS toward the identity: 0 is the paper's problem
text_fraction: 1.0  # share of gallery images that keep their text
image_encoder: sift  # sift, neural
text_encoder: lda  # lda, tfidf, neural
classifier: logistic  # logistic, kernel
class_names: false  # true lets a joint encoder's reading of the class names inform the SMNs
similarity: dot  # dot, kl, correlation, or a list for training folds to pick from
kl_floor: 0.001
sharpening: 1  # the power of the image SMNs, or a list for training folds to pick from
out_of_fold: true
transductive: false  # true lets LDA or TF-IDF learn from test texts too
# Also: tti, mmdt, gfk, dt_symm, dt_asymm, mcu, dcca, acmr, dscmr, clip4cmr, mlp
baselines: [random, qbse, text_swap, cca, sm, scm, ma, zero_shot]
own: {}  # your own classes, as name: {file: ridge.py, class: Ridge, alpha: 1}
outside: {}  # the results of methods that ran elsewhere, as name: embeddings.npz
on_bad_item: fail  # fail, skip
min_class_size: 5

# Stages

ingest:
  image_column: image
  text_columns: [text]
  label_column: label
  id_column: id
  split_column: split
  label_separator: "|"
  no_label: null  # labels that mean none; null is what tools write, such as -1
  image_folder: .
  add_unlisted: false
  folder_labels: null  # true, false; null decides by the folders' names
  encoding: utf-8
  top_classes: null
  variables: {}
  image_kind: null
  text_kind: null

split:
  gallery: test  # test, train, database
  redraw: false  # true draws the source's own split again, by seed, at the same size
  validation: drawn  # drawn, given (the source's validation items, which then never train)
  unseen_classes: []  # names, or a number: classes that are scored and never train

descriptors:
  max_side: 300
  patch_sizes: [16, 32]
  step: 8
  backend: pooled  # pooled, opencv
  per_image: 200
  limit: 60000

codebook:
  words: 1024
  dimensions: 64
  passes: 3

image_features:
  bands: 1
  colour: 0.0

lda:
  topics: 100
  alpha: 0.5
  eta: 0.1
  passes: 20
  max_words: 50000
  max_texts: 10000

tfidf:
  max_words: 50000

neural_image:
  model: google/siglip2-base-patch16-224
  revision: null
  batch_size: 16
  precision: auto  # auto, float32, bfloat16, int8

neural_text:
  model: google/siglip2-base-patch16-224
  revision: null
  batch_size: 16
  precision: auto

logistic:
  c: null  # null chooses it by cross-validation
  folds: 5

kernel:
  exact_limit: 3000
  landmarks: 1500
  soft_targets: 0.0

evaluate:
  precision_at: [1, 10, 50]
  map_at: 50
  map_at_over: relevant  # relevant, capped, retrieved
  ndcg_at: 10
  captions: false  # true adds the caption protocol: Recall at 1, 5 and 10, each caption on its own
  max_queries: 5000

# Methods. Where a value may be a list, cross-validation on training items picks from it.

ris:
  text_pull: 0  # the pull toward the class's mean text, or a list
  strategy: interpolation  # interpolation, classification
  weights: smn  # smn, logistic, svm, gp
  missing_text: image  # image, nearest, unregularised
  solver: auto  # auto, quadprog, admm

pfar:
  image_mu1: 0.1
  image_mu2: 0.001
  text_mu1: 0.1
  text_mu2: 0.001
  folds: 10
  neighbours: 8
  dimension: 8
  edge_weights: binary  # binary, heat
  components: 128
  extension: first_order  # first_order, average
  extension_neighbours: 20
  distance: [dot, cosine, correlation, euclidean]
  targets: labels  # labels, topics
  labelled_share: 1.0

posterior:
  weight: null  # null puts an item's own pair before its class; a number is a plain blend
  share: [0.4, 0.7]
  image_weight: 0.25

# Baselines

random: {}
qbse: {}
text_swap: {}
zero_shot: {}

cca:
  ridge: [1, 3, 10, 30]
  components: [4, 8, 16, 32, 128]
  distance: [dot, cosine, correlation, euclidean]

sm:
  distance: [dot, cosine, correlation, euclidean]

scm:
  distance: [dot, cosine, correlation, euclidean]
  ridge: [1, 3, 10, 30]
  components: 128

ma:
  image_mu: 0.1
  text_mu: 0.1
  folds: 10
  neighbours: 8
  edge_weights: binary
  components: 128
  extension_neighbours: 20
  distance: [dot, cosine, correlation, euclidean]
  targets: labels
  labelled_share: 1.0

mcu:
  neighbours: 8
  eigenvectors: [50, 100, 200]
  stiffness: [10, 100]
  components: 16
  extension_neighbours: 20
  distance: [dot, cosine, correlation, euclidean]

tti:
  penalty: [2, 4, 8, 16]
  image_weight: 1
  dimensions: 32

mmdt:
  c_source: [0.01, 0.1, 1]
  c_target: [0.001, 0.01, 0.1, 1]
  rounds: 2

gfk:
  distance: [dot, cosine, correlation, euclidean]
  dimensions: [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]

dt_symm:
  distance: [dot, cosine, correlation, euclidean]
  strength: [0.01, 0.1, 1, 10, 100]
  pairs: 10000

dt_asymm:
  strength: [1, 10, 100, 1000, 10000]
  pairs: 10000

dcca:
  epochs: [10, 20, 40, 70, 100]
  inputs: 64
  hidden: 512
  dropout: 0.5
  learning_rate: 0.003
  batch_size: 400
  dimensions: 32
  components: [8, 16, 32]
  ridge: 0.001
  distance: [dot, cosine, correlation, euclidean]

acmr:
  epochs: [4, 7, 10, 14, 20, 30, 45]
  inputs: 256
  hidden: 512
  dropout: 0.5
  learning_rate: 0.001
  batch_size: 100
  dimensions: 128
  structure: 0.1
  margin: 0.5
  adversary: 0.1
  distance: [dot, cosine, correlation, euclidean]

dscmr:
  epochs: [4, 7, 10, 14, 20, 30, 45]
  inputs: 256
  hidden: 512
  dropout: 0.5
  learning_rate: 0.001
  batch_size: 100
  dimensions: 128
  discrimination: 0.001
  invariance: 0.1
  distance: [dot, cosine, correlation, euclidean]

clip4cmr:
  epochs: [4, 7, 10, 14, 20, 30, 45]
  inputs: 256
  hidden: 512
  dropout: 0.5
  learning_rate: 0.001
  batch_size: 100
  dimensions: 128
  scale: 1.0
  distance: [dot, cosine, correlation, euclidean]

mlp:
  epochs: [4, 7, 10, 14, 20, 30, 45]
  inputs: 256
  hidden: 512
  dropout: 0.5
  learning_rate: 0.001
  batch_size: 100
  distance: [dot, cosine, correlation, euclidean]
