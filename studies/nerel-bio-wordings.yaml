# The most telling wordings of runne-type-folds.yaml, with its recipe, on NEREL-BIO's biomedical types. Sized for a CPU.
# Get the corpus first: lab data get runne
# Put NEREL-BIO 1.0 (github.com/nerel-ds/NEREL-BIO) in data/nerel-bio first.
name: nerel-bio-wordings
base:
  data:
    path: ../data/nerel-bio
    glossary: nerel-bio
    shots: 10
    dev_documents: 30
    few_shot_types:
      [ACTIVITY, ADMINISTRATION_ROUTE, ANATOMY, CHEM, DEVICE, DISO, FINDING, FOOD, GENE, HEALTH_CARE_ACTIVITY,
       INJURY_POISONING, LABPROC, LIVB, MEDPROC, MENTALPROC, PHYS, SCIPROC]
  model:
    kind: joint
    start_from: starts/runne-trunk.yaml
    types: few_shot
    precision: int8
    screen: 0.6
    prototype_weight: 0
    threshold: 0.1
    training: {epochs: 1, batch_size: 16, negatives: 3, replaced_copies: 0, dropout: 0, frozen_layers: 4}
    questions: {template: definition}
search:
  model.questions.template: [definition, keyword, definition_examples]
  model.questions.n: [5]
variants:
  ten-examples:
    set: {model.questions.template: examples, model.questions.n: 10}
    search: {}
  swapped:
    set: {model.questions.control: swapped}
    search: {}
seeds: [1, 2, 3]
objective: few_shot_macro_ap
keep_weights: none
