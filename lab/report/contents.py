"""What a study's report holds, in order."""

from lab.analysis.study import StudyAnalysis, trial_corpus, trial_outputs
from lab.report import model_sections, question_sections, study_sections
from lab.report.draft import Draft


def draft_report(evidence: StudyAnalysis, with_text: bool = True) -> Draft:
    draft = Draft(evidence, with_text)
    if draft.results.ranked:
        study_sections.ranking(draft)
    if draft.real.ranked:
        _analyse(draft)
    # A heading stays if it or its parts show something.
    draft.sections = [
        each
        for each, following in zip(draft.sections, [*draft.sections[1:], None], strict=False)
        if each.exhibits or (not each.is_part and following and following.is_part)
    ]
    return draft


def _analyse(draft: Draft) -> None:
    best, corpus = draft.real.ranked[0], None
    with draft.optional("The overlap table, recall on seen and unseen mentions, and errors by entropy"):
        corpus = trial_corpus(draft.results, best)
    if draft.real.leaders:
        question_sections.wording(draft)
        question_sections.agreement(draft)
        study_sections.differences(draft)
        question_sections.mix(draft)
    study_sections.scores(draft)
    if draft.real.leaders:
        with draft.optional("Mistakes, and recall with and without question terms"):
            outputs = trial_outputs(best, draft.split, draft.results if corpus else None)
            model_sections.mistakes(draft, best, outputs)
            model_sections.question_terms(draft, best, outputs, corpus)
        model_sections.attention_maps(draft)
        model_sections.sodner_graphs(draft)
    else:
        draft.left_out.append(
            "Mistakes, overlap and attention. They are the best setting's, and none is best."
        )
    study_sections.search(draft)
    study_sections.corpus_counts(draft, corpus)
    if not draft.with_text:
        draft.left_out.append(
            "The questions, their terms, the page of spans and attention on a sentence. They quote the "
            "corpus."
        )
