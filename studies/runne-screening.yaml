# Eight candidates for the RuNNE record, each on in half of 16 settings: a fractional factorial design, in which
# a candidate's effect is the mean difference between those halves. Three more are tried alone. Dev only.
name: runne-screening
base:
  data: {path: ../data/runne}
  model:
    kind: one_pass
    encoder: FacebookAI/xlm-roberta-base
    training: {epochs: 6, batch_size: 32, learning_rate: 0.00006, validate_every: 99}
variants:
  smoothing-replacing-weighting-keyword:
    set: {model.boundary_smoothing: 0.1, model.training.replaced_copies: 4, model.rare_weighting: 0.3, model.questions.template: keyword}
  averaging-replacing-weighting-masking:
    set: {model.training.averaged_share: 0.3, model.training.replaced_copies: 4, model.rare_weighting: 0.3, model.training.masked_share: 0.1}
  averaging-smoothing-masking-keyword:
    set: {model.training.averaged_share: 0.3, model.boundary_smoothing: 0.1, model.training.masked_share: 0.1, model.questions.template: keyword}
  decay-replacing-masking-keyword:
    set: {model.training.layer_decay: 0.9, model.training.learning_rate: 0.0001, model.training.replaced_copies: 4, model.training.masked_share: 0.1, model.questions.template: keyword}
  decay-smoothing-weighting-masking:
    set: {model.training.layer_decay: 0.9, model.training.learning_rate: 0.0001, model.boundary_smoothing: 0.1, model.rare_weighting: 0.3, model.training.masked_share: 0.1}
  decay-averaging-weighting-keyword:
    set: {model.training.layer_decay: 0.9, model.training.learning_rate: 0.0001, model.training.averaged_share: 0.3, model.rare_weighting: 0.3, model.questions.template: keyword}
  decay-averaging-smoothing-replacing:
    set: {model.training.layer_decay: 0.9, model.training.learning_rate: 0.0001, model.training.averaged_share: 0.3, model.boundary_smoothing: 0.1, model.training.replaced_copies: 4}
  context-weighting-masking-keyword:
    set: {model.context: joined, model.window_pieces: 192, model.training.batch_size: 6, model.rare_weighting: 0.3, model.training.masked_share: 0.1, model.questions.template: keyword}
  context-smoothing-replacing-masking:
    set: {model.context: joined, model.window_pieces: 192, model.training.batch_size: 6, model.boundary_smoothing: 0.1, model.training.replaced_copies: 4, model.training.masked_share: 0.1}
  context-averaging-replacing-keyword:
    set: {model.context: joined, model.window_pieces: 192, model.training.batch_size: 6, model.training.averaged_share: 0.3, model.training.replaced_copies: 4, model.questions.template: keyword}
  context-averaging-smoothing-weighting:
    set: {model.context: joined, model.window_pieces: 192, model.training.batch_size: 6, model.training.averaged_share: 0.3, model.boundary_smoothing: 0.1, model.rare_weighting: 0.3}
  context-decay-replacing-weighting:
    set: {model.context: joined, model.window_pieces: 192, model.training.batch_size: 6, model.training.layer_decay: 0.9, model.training.learning_rate: 0.0001, model.training.replaced_copies: 4, model.rare_weighting: 0.3}
  context-decay-smoothing-keyword:
    set: {model.context: joined, model.window_pieces: 192, model.training.batch_size: 6, model.training.layer_decay: 0.9, model.training.learning_rate: 0.0001, model.boundary_smoothing: 0.1, model.questions.template: keyword}
  context-decay-averaging-masking:
    set: {model.context: joined, model.window_pieces: 192, model.training.batch_size: 6, model.training.layer_decay: 0.9, model.training.learning_rate: 0.0001, model.training.averaged_share: 0.3, model.training.masked_share: 0.1}
  all_eight:
    set: {model.context: joined, model.window_pieces: 192, model.training.batch_size: 6, model.training.layer_decay: 0.9, model.training.learning_rate: 0.0001, model.training.averaged_share: 0.3, model.boundary_smoothing: 0.1, model.training.replaced_copies: 4, model.rare_weighting: 0.3, model.training.masked_share: 0.1, model.questions.template: keyword}
  around: {set: {model.context: around}}
  self_training: {set: {model.self_training: true, model.tune_thresholds: few_shot}}
  longer: {set: {model.training.epochs: 12}}
seeds: [1]
keep_weights: all
