# The MRC paper's 11 wordings and the controls at 10 shots, with each of RuNNE's types few-shot in turn.
# Get the corpus first: lab data get runne
name: runne-type-folds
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
search:
  model.questions.template: [keyword, definition, examples, components, definition_examples]
  model.questions.n: [2, 5, 10]
variants:
  padded-80:
    set: {model.questions.template: definition, model.questions.pad_to: 80}
    search: {}
controls: {kinds: [empty, swapped, padded, absent_terms], model.questions.template: examples}
type_folds: 3
seeds: [1, 2, 3]
objective: macro_ap
keep_weights: none
