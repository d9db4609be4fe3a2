# Two ways to ask for each entity type, against empty and swapped questions, on a small model-written corpus.
# An illustration, not evidence. corpus/corpus.yaml names the language, the glossary and the few-shot type.
name: demo
base:
  data: {path: corpus}
  model:
    kind: joint  # reads the question and the sentence together
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    max_span_words: 12
    threshold: 0.2  # so short a training leaves the model unsure
    training:  # cut to fit a few minutes on a laptop; more epochs score higher
      epochs: 2
      validate_every: 2
      batch_size: 16
      negatives: 1.5
      replaced_copies: 2
      frozen_layers: half
      dropout: 0
      learning_rate: 4.0e-4
      head_learning_rate: 3.0e-3
search:
  model.questions.template: [keyword, components]
controls: [empty, swapped]
seeds: [1]
objective: macro_ap
