# The majority vote of the record's three seeds. Run runne-record.yaml first; its runs are named by their content.
name: runne-record-vote
base:
  data: {path: ../data/runne}
  model:
    kind: ensemble
    combine: vote
    members:
      seed_1: {run: ../runs/c2017103e95c159d}
      seed_2: {run: ../runs/ab95efc64e6761fa}
      seed_3: {run: ../runs/486c498bce03bc46}
score_test: true
