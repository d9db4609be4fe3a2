language: ru
glossary: nerel
few_shot_types: [DISEASE]
credit: Model-written and model-labelled sentences, made for the demo.
