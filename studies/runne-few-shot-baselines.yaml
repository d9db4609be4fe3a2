# Baselines under the readers' few-shot protocol: each adapts a trunk of its own kind, or its pretrained weights.
# Needs the extra `gliner`, and is sized for a GPU. Get the corpus first: lab data get runne
name: runne-few-shot-baselines
base:
  data: {path: ../data/runne, shots: 10}
  model:
    kind: joint
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    trunk: true
variants:
  tagger: {set: {model.kind: tagger}}
  span: {set: {model.kind: span}}
  prototypes: {set: {model.kind: prototypes}}
  gliner: {set: {model: {kind: gliner, types: few_shot}}}
type_folds: 3
seeds: [1, 2, 3]
objective: macro_ap
keep_weights: none
