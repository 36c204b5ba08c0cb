# Each stage depends on the matrices that it reads, on its parameters, and on its source folders.
# A stage stands after those that it reads from, which `semalign sweep` relies on.
#
# Outputs are single files wherever a later stage reads one of them: DVC cannot restore a folder
# from its run cache if a stage depends on a file inside it.

stages:
  # Data

  demo:
    cmd: python -m stages demo
    deps: [stages/demo.py, src/semalign/core, src/semalign/media, src/semalign/lab/datasets]
    params: [source]
    outs: [data/emoji]

  digest:  # Watches the pictures that lie outside `source`, as those of a manifest do.
    cmd: python -m stages digest
    always_changed: true
    deps: ["${source}"]
    params: [ingest]
    outs: [data/ingest/digest.json]

  ingest:
    cmd: python -m stages ingest
    deps:
      - ${source}
      - data/ingest/digest.json
      - stages/ingest.py
      - src/semalign/core
      - src/semalign/media
      - src/semalign/sources
      - src/semalign/lab/pipeline
    params: [source, on_bad_item, min_class_size, ingest]
    outs:
      - data/ingest/items.npz
      - data/ingest/catalogue.json
      - data/ingest/images.json
      - data/ingest/texts.json
      - data/ingest/image_features.npz
      - data/ingest/text_features.npz
      - data/ingest/skipped.csv

  split:
    cmd: python -m stages split
    deps:
      - data/ingest/items.npz
      - stages/split.py
      - src/semalign/core
      - src/semalign/lab/datasets
      - src/semalign/lab/pipeline
    params: [seed, test_fraction, evaluate_on, split]
    outs: [data/split/training.npz, data/split/held_out.npz]

  # Features

  codebook:
    cmd: python -m stages codebook
    deps:
      - data/ingest/images.json
      - data/split/training.npz
      - stages/codebook.py
      - src/semalign/core
      - src/semalign/media
      - src/semalign/encoders
      - src/semalign/lab/features
      - src/semalign/lab/methods/reduction.py
      - src/semalign/lab/pipeline
    params: [seed, image_encoder, descriptors, codebook]
    outs: [data/sift/descriptors.npz, data/sift/codebook.npz]

  topics:
    cmd: python -m stages topics
    deps:
      - data/ingest/texts.json
      - data/split/training.npz
      - stages/topics.py
      - src/semalign/core
      - src/semalign/encoders
      - src/semalign/lab/features
      - src/semalign/lab/pipeline
    params: [seed, text_encoder, transductive, lda, tfidf]
    outs: [data/topics.npz]

  image_features:
    cmd: python -m stages image_features
    deps:
      - data/ingest/images.json
      - data/ingest/image_features.npz
      - data/sift/codebook.npz
      - stages/image_features.py
      - src/semalign/core
      - src/semalign/media
      - src/semalign/encoders
      - src/semalign/lab/features
      - src/semalign/lab/pipeline
    params: [image_encoder, descriptors, image_features, neural_image]
    outs: [data/features/image.npz, data/model/image_encoder.npz]

  text_features:
    cmd: python -m stages text_features
    deps:
      - data/ingest/texts.json
      - data/ingest/text_features.npz
      - data/topics.npz
      - stages/text_features.py
      - src/semalign/core
      - src/semalign/encoders
      - src/semalign/lab/features
      - src/semalign/lab/pipeline
    params: [text_encoder, neural_text, image_encoder, neural_image]
    outs: [data/features/text.npz, data/model/text_encoder.npz]

  # Semantic multinomials

  smn:
    foreach:
      text: data/features/text.npz
      image: data/smn/text.npz  # The image classifier may take the texts' SMNs as soft targets.
    do:
      cmd: python -m stages smn ${key}
      deps:
        - data/features/${key}.npz
        - ${item}
        - data/split/training.npz
        - data/model/text_encoder.npz
        - stages/smn.py
        - src/semalign/core
        - src/semalign/encoders
        - src/semalign/index/vocabulary.py
        - src/semalign/lab/semantics
        - src/semalign/lab/pipeline
      params: [seed, classifier, class_names, out_of_fold, logistic, kernel]
      outs: ["data/smn/${key}.npz", "data/model/${key}_classifier.npz"]

  captions:
    cmd: python -m stages captions
    deps:
      - data/ingest/catalogue.json
      - data/split/held_out.npz
      - data/features/text.npz
      - data/smn/text.npz
      - data/model/text_encoder.npz
      - data/model/text_classifier.npz
      - stages/captions.py
      - src/semalign/core
      - src/semalign/encoders
      - src/semalign/lab
    params: [evaluate.captions]
    outs: [data/smn/captions.npz]

  # Methods

  ris:
    cmd: python -m stages fit ris
    deps:
      - data/smn/image.npz
      - data/smn/text.npz
      - data/split/training.npz
      - stages/fit.py
      - src/semalign/core
      - src/semalign/lab
    params: [seed, rho, similarity, kl_floor, sharpening, ris]
    outs: [data/model/methods/ris.npz]

  pfar:
    cmd: python -m stages fit pfar
    deps: &features_and_smns
      - data/features
      - data/smn/image.npz
      - data/smn/text.npz
      - data/split/training.npz
      - stages/fit.py
      - src/semalign/core
      - src/semalign/lab
    params: [seed, pfar]
    outs: [data/model/methods/pfar.npz]

  posterior:
    cmd: python -m stages fit posterior
    deps: *features_and_smns
    params: [seed, posterior]
    outs: [data/model/methods/posterior.npz]

  evaluate:
    foreach: [ris, pfar, posterior]
    do:
      cmd: python -m stages evaluate ${item}
      deps:
        - data/model/methods/${item}.npz
        - data/ingest/items.npz
        - data/split
        - data/features
        - data/smn
        - stages/evaluate.py
        - src/semalign/core
        - src/semalign/lab
      params: [seed, text_fraction, evaluate]
      outs: ["data/embeddings/${item}.npz", "data/scores/${item}.npz"]

  baseline:
    foreach: ${baselines}
    do:
      cmd: python -m stages baseline ${item}
      deps:
        - data/ingest/items.npz
        - data/split
        - data/features
        - data/smn
        - stages/baseline.py
        - src/semalign/core
        - src/semalign/lab
      params:
        [seed, classifier, similarity, kl_floor, sharpening, text_fraction, evaluate, "${item}"]
      outs:
        - data/model/methods/${item}.npz
        - data/embeddings/${item}.npz
        - data/scores/${item}.npz

  own:  # A class in a file of yours.
    foreach: ${own}
    do:
      cmd: python -m stages own ${key}
      deps:
        - ${item.file}
        - data/ingest/items.npz
        - data/split
        - data/features
        - data/smn
        - stages/own.py
        - src/semalign/core
        - src/semalign/lab
      params: [seed, text_fraction, evaluate, "own.${key}"]
      outs: ["data/embeddings/${key}.npz", "data/scores/${key}.npz"]

  outside:  # The vectors or scores of a method that ran elsewhere.
    foreach: ${outside}
    do:
      cmd: python -m stages outside ${key}
      deps:
        - ${item}
        - data/ingest/items.npz
        - data/split
        - data/smn
        - stages/outside.py
        - src/semalign/core
        - src/semalign/lab
      params: [seed, evaluate]
      outs: ["data/embeddings/${key}.npz", "data/scores/${key}.npz"]

  words:
    cmd: python -m stages words
    deps:
      - data/ingest/catalogue.json
      - data/split
      - data/features/image.npz
      - data/model/image_encoder.npz
      - data/model/text_encoder.npz
      - stages/words.py
      - src/semalign
    params: [seed, evaluate]
    outs: [data/words.json]

  # Results

  report:
    cmd: python -m stages report
    deps:
      - data/scores
      - data/words.json
      - data/ingest/items.npz
      - data/split
      - data/features
      - data/smn
      - stages/report.py
      - src/semalign/core
      - src/semalign/lab
    params:
      - source
      - seed
      - evaluate_on
      - transductive
      - similarity
      - baselines
      - own
      - outside
      - split
      - evaluate.max_queries
    metrics:
      - metrics/summary.json: {cache: false}
    outs:
      - metrics/results.csv: {cache: false}
      - metrics/per_class.csv: {cache: false}
      - metrics/comparisons.csv: {cache: false}
      - metrics/protocol.json: {cache: false}
      - metrics/tuned.json: {cache: false}
      - plots/pr.csv: {cache: false}
      - plots/map.csv: {cache: false}
      - plots/pr.png: {cache: false}
      - plots/map.png: {cache: false}

  model:
    cmd: python -m stages model
    deps:
      - data/model/methods
      - data/model/image_encoder.npz
      - data/model/text_encoder.npz
      - data/model/image_classifier.npz
      - data/model/text_classifier.npz
      - data/split/training.npz
      - stages/model.py
      - src/semalign
    params: [baselines, on_bad_item, min_class_size, ingest]
    outs: [data/model/model.json]

  index:
    cmd: python -m stages index
    deps:
      - data/ingest/catalogue.json
      - data/features
      - data/model/image_encoder.npz
      - data/model/text_encoder.npz
      - stages/index.py
      - src/semalign
    params: [source]
    outs: [data/index]

plots:
  - plots/pr.csv:
      template: plots/templates/pr.json
      x: recall
      y: precision
      title: Precision and recall
  - plots/map.csv:
      template: plots/templates/map.json
      x: map
      y: method
      title: Mean average precision
