# postgresql.sql.gz is a pg_dump of what release 0.1 stored when it ran this study with --storage, on the
# corpus and encoder of stored/format-1. Its parts were cut to 16 kB, so that the weights have several.
name: shared_1
base:
  data: {path: corpus, language: ru}
  model:
    kind: one_pass
    encoder: encoder
    window_pieces: 24
    span_width: 16
    precision: float32
    questions: {template: "{components}"}
    training: {epochs: 24, validate_every: 8, batch_size: 8, learning_rate: 1e-2}
search:
  model.training.head_learning_rate: {low: 2.0e-3, high: 3.0e-2, log: true}
sampler: {kind: tpe, trials: 8}
pruner: {kind: median, first_epoch: 16}
objective: micro_f1
