# The learning curve on NEREL-BIO's biomedical types: from a RuNNE reader, from the bare encoder, and by prototypes
# over the RuNNE reader's encoder. Sized for a CPU.
# Get the corpus first: lab data get runne
# Put NEREL-BIO 1.0 (github.com/nerel-ds/NEREL-BIO) in data/nerel-bio first.
name: nerel-bio-curve
base:
  data:
    path: ../data/nerel-bio
    glossary: nerel-bio
    few_shot_types:
      [ACTIVITY, ADMINISTRATION_ROUTE, ANATOMY, CHEM, DEVICE, DISO, FINDING, FOOD, GENE, HEALTH_CARE_ACTIVITY,
       INJURY_POISONING, LABPROC, LIVB, MEDPROC, MENTALPROC, PHYS, SCIPROC]
  model:
    kind: one_pass
    start_from: starts/runne-one-pass.yaml
    types: few_shot
    threshold: 0.1
    training: {epochs: 10, batch_size: 4, negatives: 0.3, dropout: 0, frozen_layers: 4, validate_every: 10}
    questions: {template: definition}
search:
  data.shots: [0, 1, 5, 10, 20]
variants:
  bare-encoder:  # twice the epochs, since its head is new
    set:
      model:
        kind: one_pass
        encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
        types: few_shot
        threshold: 0.1
        training: {epochs: 20, batch_size: 4, negatives: 0.3, dropout: 0, frozen_layers: 4, validate_every: 20}
        questions: {template: definition}
  prototypes:
    set:
      model: {kind: prototypes, start_from: starts/runne-one-pass.yaml, types: few_shot}
seeds: [1, 2, 3]
objective: few_shot_macro_f1
keep_weights: none
