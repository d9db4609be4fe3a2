# The trunks and supports on which to search for each of RuNNE's types' wording:
#   lab questions search studies/runne-search.yaml --against keyword --against definition_examples
# Get the corpus first: lab data get runne
name: runne-search
base:
  data: {path: ../data/runne, shots: 10}
  model:
    kind: joint
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    unanswerable: 2
    long_wordings: true
    text_position: 96
    threshold: 0.1
    trunk:
      dev_documents: 10
      training: {epochs: 3, batch_size: 64, learning_rate: 2e-4, dropout: 0, rare_repeats: 1, validate_every: 3}
    training: {epochs: 1, batch_size: 32, negatives: 8, replaced_copies: 3, dropout: 0, frozen_layers: 4}
    questions: {template: definition}
type_folds: 3
seeds: [1, 2, 3]
objective: macro_ap
keep_weights: none
