# The fast reader of RuNNE's 29 types, which has met each in many wordings, for other studies to start from.
data: {path: ../../data/runne, dev_documents: 20}
model:
  kind: one_pass
  encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  redraw_questions: true
  training: {epochs: 2, dropout: 0, rare_repeats: 1, validate_every: 2}
