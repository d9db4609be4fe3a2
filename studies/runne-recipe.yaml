# The default few-shot recipe against the reader alone, and the best template against searched wordings.
# Dev chose them all, and test confirms. Run the search in runne-search.yaml first.
name: runne-recipe
base:
  data: {path: ../data/runne, shots: 10}
  model:
    kind: joint
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    long_wordings: true
    text_position: 96
    one_way_attention: true
    precision: int8
    screen: 0.6
    trunk:
      dev_documents: 5
      training: {epochs: 1, batch_size: 32, learning_rate: 2e-4, negatives: 0.8, dropout: 0, frozen_layers: 4}
    questions: {template: definition_examples, n: 5}
variants:
  reader-alone:
    set: {model.prototype_weight: 0, model.threshold: 0.1}
  searched:
    set:
      model.questions: {template: "{searched}", searched: ../searches/runne-search/wordings.yaml}
score_test: true
type_folds: 2
seeds: [1, 2, 3]
objective: macro_ap
keep_weights: none
