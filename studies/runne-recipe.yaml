# The few-shot recipe against a short one, and fixed wordings against a set and searched ones. Dev chooses, and
# test confirms. Run the search in runne-search.yaml first.
name: runne-recipe
base:
  data: {path: ../data/runne, shots: 10}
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
variants:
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
    search:
      model.questions.template: [definition, keyword]
  three-wordings:
    set: {model.questions.template: [definition, keyword_synonyms, guideline]}
  searched:
    set:
      model.questions: {template: "{searched}", searched: ../searches/runne-search/wordings.yaml}
score_test: true
type_folds: 3
seeds: [1, 2, 3]
objective: macro_ap
keep_weights: none
