# Scores on test, as their papers print them. None was reproduced here.
runne:
  digests:  # of dev and test, as the official scorer reads them
    - 2e63a07fb4bf0bd40a9a1ce86429414c7a30c35a925b8dad78570e53d41c8665
    - 422257207b73c6746727887580b2b4ba3b636ba0ddfaf008b937a230cabec126
  note: >-
    Their papers give no spread over seeds. Of the quoted systems, all but Pullenti use RuBERT, and Pullenti and the Sodner ensemble
    used extra manual work.
    The MRC question rows may average all 29 types where the official general score averages 26.
    Second-best path's F1 is the harmonic mean of its macro precision and recall.
  systems:
    - {name: "MRC, keyword", source: &rozhkov Rozhkov and Loukachevitch (2022), general_macro_precision: 78.27, general_macro_recall: 71.92, general_macro_f1: 73.79, few_shot_macro_precision: 88.09, few_shot_macro_recall: 45.22, few_shot_macro_f1: 59.02}
    - {name: "MRC, definition", source: *rozhkov, general_macro_precision: 78.76, general_macro_recall: 72.44, general_macro_f1: 74.31, few_shot_macro_precision: 80.62, few_shot_macro_recall: 50.77, few_shot_macro_f1: 61.21}
    - {name: "MRC, 2 examples", source: *rozhkov, general_macro_precision: 78.59, general_macro_recall: 72.19, general_macro_f1: 74.17, few_shot_macro_precision: 84.32, few_shot_macro_recall: 45.03, few_shot_macro_f1: 57.98}
    - {name: "MRC, 5 examples", source: *rozhkov, general_macro_precision: 79.23, general_macro_recall: 71.58, general_macro_f1: 73.89, few_shot_macro_precision: 84.76, few_shot_macro_recall: 47.29, few_shot_macro_f1: 58.98}
    - {name: "MRC, 10 examples", source: *rozhkov, general_macro_precision: 78.13, general_macro_recall: 70.64, general_macro_f1: 73.09, few_shot_macro_precision: 81.60, few_shot_macro_recall: 45.56, few_shot_macro_f1: 56.96}
    - {name: "MRC, 2 components", source: *rozhkov, general_macro_precision: 78.65, general_macro_recall: 73.05, general_macro_f1: 74.63, few_shot_macro_precision: 86.15, few_shot_macro_recall: 49.07, few_shot_macro_f1: 60.80}
    - {name: "MRC, 5 components", source: *rozhkov, general_macro_precision: 78.54, general_macro_recall: 72.77, general_macro_f1: 74.62, few_shot_macro_precision: 83.39, few_shot_macro_recall: 48.35, few_shot_macro_f1: 60.30}
    - {name: "MRC, 10 components", source: *rozhkov, general_macro_precision: 78.04, general_macro_recall: 71.82, general_macro_f1: 73.76, few_shot_macro_precision: 83.62, few_shot_macro_recall: 47.82, few_shot_macro_f1: 59.52}
    - {name: "MRC, definition and 2 examples", source: *rozhkov, general_macro_precision: 78.37, general_macro_recall: 71.74, general_macro_f1: 73.96, few_shot_macro_precision: 80.21, few_shot_macro_recall: 49.89, few_shot_macro_f1: 60.83}
    - {name: "MRC, definition and 5 examples", source: *rozhkov, general_macro_precision: 77.83, general_macro_recall: 72.62, general_macro_f1: 74.26, few_shot_macro_precision: 78.47, few_shot_macro_recall: 48.71, few_shot_macro_f1: 58.69}
    - {name: "MRC, definition and 10 examples", source: *rozhkov, general_macro_precision: 77.60, general_macro_recall: 71.36, general_macro_f1: 73.22, few_shot_macro_precision: 82.50, few_shot_macro_recall: 45.68, few_shot_macro_f1: 57.24}
    - {name: "MRC, competition run", source: *rozhkov, general_macro_f1: 74.93, few_shot_macro_f1: 60.39}
    - {name: "Tagger", source: *rozhkov, general_macro_f1: 67.44, few_shot_macro_f1: 44.66}
    - {name: "Second-best path", source: *rozhkov, general_macro_precision: 74.83, general_macro_recall: 61.78, general_macro_f1: 67.68, few_shot_macro_precision: 77.61, few_shot_macro_recall: 9.77, few_shot_macro_f1: 17.36}
    - {name: "Pullenti", source: *rozhkov, general_macro_f1: 81.12, few_shot_macro_f1: 71.03}
    - {name: "Sodner", source: &abrosimov Abrosimov and Mosyagina (2022), general_macro_f1: 72.17, few_shot_macro_f1: 54.56, micro_f1: 81.88}
    - {name: "Sodner ensemble", source: *abrosimov, general_macro_f1: 74.08, few_shot_macro_f1: 64.41}
thai-nner:
  glossaries: [thai-nner]
  note: The quoted scores are on the full corpus's own test set, and compare only with a study of that set.
  systems:
    - {name: "Per-layer CRF", source: &buaphet Buaphet et al. (2022), micro_f1: 70.61}
    - {name: "Shared layer taggers, XLM-R", source: *buaphet, micro_f1: 79.75}
    - {name: "Separate layer taggers, XLM-R", source: *buaphet, micro_f1: 78.48}
    - {name: "Second-best path, WangchanBERTa", source: *buaphet, micro_f1: 79.43}
    - {name: "Pyramid, WangchanBERTa", source: *buaphet, micro_f1: 78.50}
    - {name: "Locate and Label, WangchanBERTa", source: *buaphet, micro_f1: 74.06}
