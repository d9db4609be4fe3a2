# Ready specifications: the tables and the figure of Rozhkov and Loukachevitch (2022).
tables:
  mrc-table-1:
    show: counts
    columns: [Train, "Test?"]
    width: column
  mrc-table-2:
    show: results
    order: study
    columns:
      - general_macro_precision?
      - general_macro_recall?
      - general_macro_f1?
      - few_shot_macro_precision?
      - few_shot_macro_recall?
      - few_shot_macro_f1?
    width: page
    names: &wordings
      keyword: Keyword
      definition: Definition
      examples, n=2: 2 examples
      examples, n=5: 5 examples
      examples, n=10: 10 examples
      components, n=2: 2 components
      components, n=5: 5 components
      components, n=10: 10 components
      definition_examples, n=2: Definition + 2 examples
      definition_examples, n=5: Definition + 5 examples
      definition_examples, n=10: Definition + 10 examples
  mrc-table-3:
    show: components
    columns: ["Terms?", "% of tokens N=2", "% of tokens N=5", "% of tokens N=10"]
    width: page
figures:
  mrc-figure-1:
    show: attention
    width: column
    names: *wordings
