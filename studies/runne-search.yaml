# The trunks of runne-type-folds.yaml and their supports, on which to search for each type's wording:
#   lab questions search studies/runne-search.yaml --candidates 100
# Get the corpus first: lab data get runne
name: runne-search
base:
  data: {path: ../data/runne, shots: 10, dev_documents: 57}  # the fewest that hold every type, and so give the same folds
  model:
    kind: joint
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    long_wordings: true
    text_position: 96
    one_way_attention: true
    precision: int8
    trunk:
      dev_documents: 5
      training: {epochs: 1, batch_size: 32, learning_rate: 2e-4, negatives: 0.8, dropout: 0, frozen_layers: 4}
    questions: {template: definition}
type_folds: 2
seeds: [1, 2, 3]
objective: macro_ap
keep_weights: none
