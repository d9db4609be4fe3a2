# The second fold's trunk of runne-type-folds.yaml, which has seen no label of a disease, for other studies to start from.
data:
  path: ../../data/runne
  dev_documents: 5
  few_shot_types:
    [AGE, AWARD, CITY, CRIME, DATE, DISEASE, DISTRICT, NATIONALITY, ORGANIZATION, PENALTY, PERSON, PRODUCT, RELIGION,
     STATE_OR_PROVINCE]
model:
  kind: joint
  encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  types: frequent
  redraw_questions: true
  long_wordings: true
  text_position: 96
  one_way_attention: true
  precision: int8
  training: {epochs: 1, batch_size: 32, learning_rate: 2e-4, negatives: 0.8, dropout: 0, frozen_layers: 4}
objective: general_macro_f1
