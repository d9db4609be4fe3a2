# Every baseline beside both readers, on all of RuNNE with one small encoder. The budget is equal in pieces read,
# 15 to 30 minutes of one CPU core each: an epoch of joint reads about as many as six of the others.
# Get the corpus first: lab data get runne
name: runne-baselines
base:
  data: {path: ../data/runne}
  model: &one_pass
    kind: one_pass
    encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    training: {epochs: 6}
variants:
  joint: {set: {model.kind: joint, model.training.epochs: 1}}
  gazetteer: {set: {model: {kind: gazetteer}}}
  crf: {set: {model: {kind: crf}}}
  tagger: {set: {model.kind: tagger}}
  layered: {set: {model.kind: layered}}
  second_best: {set: {model.kind: second_best}}
  pyramid: {set: {model.kind: pyramid}}
  locate_label: {set: {model.kind: locate_label}}
  sodner: {set: {model.kind: sodner}}
  ensemble:
    set:
      model:
        kind: ensemble
        members:
          one_pass: {model: *one_pass}
          second_best: {model: {<<: *one_pass, kind: second_best}}
          sodner: {model: {<<: *one_pass, kind: sodner}}
    search: {model.combine: [type, group, vote, mean]}
seeds: [1]
objective: micro_f1
score_test: true
