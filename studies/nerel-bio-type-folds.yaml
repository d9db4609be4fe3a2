# Five wordings of runne-type-folds.yaml on biomedical abstracts, with its recipe unchanged, and the short recipe.
# Put NEREL-BIO 1.0 (github.com/nerel-ds/NEREL-BIO) in data/nerel-bio first.
name: nerel-bio-type-folds
base:
  data: {path: ../data/nerel-bio, glossary: nerel-bio, shots: 10}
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
  model.questions.template: [keyword, definition, examples, definition_examples]
  model.questions.n: [10]
variants:
  two-examples:
    set: {model.questions.template: examples, model.questions.n: 2}
    search: {}
  padded:
    set: {model.questions: {template: definition, pad_to: {template: examples, n: 10}}}
    search: {}
  short-recipe:
    set:
      model:
        kind: joint
        encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
        unanswerable: 2
        long_wordings: false
        text_position: 0
        threshold: 0.5
        trunk: {dev_documents: 10, training: {epochs: 1, dropout: 0, rare_repeats: 1}}
        training: {batch_size: 16, negatives: 3, replaced_copies: 0, dropout: 0, frozen_layers: 4}
        questions: {template: definition}
    search: {}
type_folds: 3
seeds: [1, 2]
objective: macro_ap
keep_weights: none
