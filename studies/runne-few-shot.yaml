# The paper's 11 question settings and both controls on RuNNE's three few-shot types, with both readers.
# Each reader trains one trunk on the 26 frequent types, and a trial only adapts it. Sized for a CPU.
# Get the corpus first: lab data get runne
name: runne-few-shot
base:
  data: {path: ../data/runne}
  model:
    kind: joint
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    unanswerable: 2
    trunk: {dev_documents: 10, training: {epochs: 1, dropout: 0, rare_repeats: 1}}
    training: {dropout: 0, frozen_layers: 4}
search:
  model.questions.template: [keyword, definition, examples, components, definition_examples]
  model.questions.n: [2, 5, 10]
variants:
  one_pass:
    set:
      model:
        kind: one_pass
        encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
        trunk: {dev_documents: 10, training: {epochs: 2, dropout: 0}}
        training: {dropout: 0, frozen_layers: 4}
controls: {kinds: [empty, swapped], model.questions.template: components}
seeds: [1, 2, 3, 4, 5]
objective: few_shot_macro_f1
