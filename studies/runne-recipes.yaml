# What raises few-shot scores: ways to adapt a trunk. The first fold of runne-type-folds.yaml, on half of dev.
# Get the corpus first: lab data get runne
name: runne-recipes
base:
  data:
    path: ../data/runne
    shots: 10
    dev_documents: 47
    few_shot_types:
      [COUNTRY, EVENT, FACILITY, FAMILY, IDEOLOGY, LANGUAGE, LAW, LOCATION, MONEY, NUMBER, ORDINAL, PERCENT, PROFESSION,
       TIME, WORK_OF_ART]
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
    training: {epochs: 2, batch_size: 16, negatives: 3, replaced_copies: 0, dropout: 0, frozen_layers: 4}
    questions: {template: definition}
variants:
  unscreened: {set: {model.screen: 0}}
  unfrozen: {set: {model.training.dropout: 0.1, model.training.frozen_layers: 0}}
  one-epoch: {set: {model.training.epochs: 1}}
  negatives: {set: {model.training.negatives: 10, model.training.batch_size: 32}}
  copies: {set: {model.training.replaced_copies: 3, model.training.epochs: 1}}
  slow: {set: {model.training.learning_rate: 6e-5}}
  fast: {set: {model.training.learning_rate: 3e-4}}
  one-fast-epoch: {set: {model.training.learning_rate: 3e-4, model.training.epochs: 1}}
  half-frozen: {set: {model.training.frozen_layers: 8}}
  redrawn: {set: {model.redraw_questions: true}}
  three-wordings: {set: {model.questions.template: [definition, keyword_synonyms, guideline]}}
  learnt: {set: {model.learn_questions: true}}
  prototypes: {set: &prototypes {model.prototype_weight: 4, model.threshold: 0.5}}
  prototypes-8: {set: {<<: *prototypes, model.prototype_weight: 8}}
  prototypes-copies: {set: {<<: *prototypes, model.training.replaced_copies: 3, model.training.epochs: 1}}
  prototypes-unfrozen: {set: {<<: *prototypes, model.training.dropout: 0.1, model.training.frozen_layers: 0}}
  prototypes-no-question: {set: {<<: *prototypes, model.questions.control: empty}}
seeds: [1, 2]
objective: few_shot_macro_ap
keep_weights: none
