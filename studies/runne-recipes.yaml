# What raises few-shot scores: trunks, and ways to adapt them. One of the three folds of RuNNE's types, on dev.
# Get the corpus first: lab data get runne
name: runne-recipes
base:
  data:
    path: ../data/runne
    shots: 10
    few_shot_types:
      [AGE, AWARD, DISTRICT, EVENT, IDEOLOGY, ORDINAL, ORGANIZATION, PENALTY, TIME, WORK_OF_ART]
  model:
    kind: joint
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    unanswerable: 2
    long_wordings: true
    text_position: 96
    trunk:
      dev_documents: 10
      training: {epochs: 3, batch_size: 64, learning_rate: 2e-4, dropout: 0, rare_repeats: 1, validate_every: 3}
    training: {epochs: 2, batch_size: 16, negatives: 3, dropout: 0, frozen_layers: 4}
    questions: {template: definition}
variants:
  padded: {set: {model.questions.pad_to: 80}}
  short-trunk: {set: {model.long_wordings: false, model.text_position: 0, model.trunk.training: {epochs: 1, dropout: 0, rare_repeats: 1}}}
  plain: {set: {model.long_wordings: false, model.text_position: 0}}
  plain-padded: {set: {model.long_wordings: false, model.text_position: 0, model.questions.pad_to: 80}}
  long: {set: {model.text_position: 0}}
  long-padded: {set: {model.text_position: 0, model.questions.pad_to: 80}}
  spared: {set: {model.trunk.training.unlabelled_weight: 0.3}}
  negatives: {set: {model.training.negatives: 10, model.training.batch_size: 32}}
  copies: {set: {model.training.replaced_copies: 3, model.training.batch_size: 32}}
  both: {set: &both {model.training.replaced_copies: 3, model.training.negatives: 8, model.training.epochs: 1, model.training.batch_size: 32}}
  both-copies8: {set: {<<: *both, model.training.replaced_copies: 8, model.training.batch_size: 64}}
  both-unfrozen: {set: {<<: *both, model.training.frozen_layers: 0}}
  both-redraw: {set: {<<: *both, model.redraw_questions: true}}
  both-set: {set: {<<: *both, model.questions.template: [definition, keyword_synonyms, guideline]}}
  both-learnt: {set: {<<: *both, model.learn_questions: true}}
  learnt-only: {set: {model.learn_questions: true, model.training.frozen_layers: 12, model.training.head_learning_rate: 0.003}}
  untrained: {set: {model.training: {epochs: 0}}}
seeds: [1, 2, 3]
objective: few_shot_macro_ap
keep_weights: none
