# TPE over the template, N and the selection of terms, with half of the grid's 26 trials. For the grid, add
#   --set name=runne-grid --set sampler=grid --set pruner=null --set finalists=null
# Get the corpus first: lab data get runne
name: runne-tpe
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
  model.questions.template:
    [keyword, definition, examples, components, definition_examples, definition_components]
  model.questions.n: [2, 5, 10]
  model.questions.selection: [frequency, diversity]
sampler: {kind: tpe, trials: 13}
pruner: {kind: median, first_epoch: 1}
finalists: {trials: 3, seeds: [2, 3]}
type_folds: 3
seeds: [1]
objective: macro_ap
keep_weights: none
