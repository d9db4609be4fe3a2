# TPE over the template, N and the selection of terms, with half of the grid's 20 trials. For the grid, add
#   --set name=runne-grid --set sampler=grid --set pruner=null --set finalists=null
# Get the corpus first: lab data get runne
name: runne-tpe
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
    prototype_weight: 0
    threshold: 0.1
    trunk:
      dev_documents: 5
      training: {epochs: 1, batch_size: 32, learning_rate: 2e-4, negatives: 0.8, dropout: 0, frozen_layers: 4}
    training: {epochs: 1, batch_size: 16, negatives: 3, replaced_copies: 0, dropout: 0, frozen_layers: 4}
    questions: {template: definition}
search:
  model.questions.template: [keyword, definition, examples, components, definition_examples]
  model.questions.n: [2, 5, 10]
  model.questions.selection: [frequency, diversity]
sampler: {kind: tpe, trials: 10}
pruner: {kind: median, first_epoch: 1}
finalists: {trials: 3, seeds: [2, 3]}
type_folds: 2
seeds: [1]
objective: macro_ap
keep_weights: none
