# The lab's best recipe for RuNNE; see docs/record.md. Each seed trains a teacher and then its student, in about
# 4 minutes of one H100. Get the corpus first: lab data get runne
name: runne-record
base:
  data: {path: ../data/runne}
  model:
    kind: one_pass
    encoder: FacebookAI/xlm-roberta-large
    questions: {template: keyword}
    context: joined
    window_pieces: 192
    boundary_smoothing: 0.1
    rare_weighting: 0.3
    self_training: true
    training:
      epochs: 12
      batch_size: 6
      learning_rate: 0.00005
      layer_decay: 0.95
      averaged_share: 0.3
      replaced_copies: 4
      validate_every: 4
seeds: [1, 2, 3]
score_test: true
