# Whether the recipe of runne-recipe.yaml carries over to NEREL-BIO's biomedical types, with nothing tuned there.
# Get the corpus first: lab data get runne
# Put NEREL-BIO 1.0 (github.com/nerel-ds/NEREL-BIO) in data/nerel-bio first.
name: nerel-bio-recipe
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
    questions: {template: definition}
variants:
  reader-alone:
    set: {model.prototype_weight: 0, model.threshold: 0.1}
seeds: [1, 2, 3]
objective: few_shot_macro_ap
keep_weights: none
