"""The report's sections on all the settings: their order, their scores, the search and the corpus."""

from dataclasses import replace

from lab.analysis.comparison import Comparison
from lab.analysis.outputs import asked_by
from lab.analysis.study import path_importances
from lab.analysis.trials import SHOTS, N
from lab.corpus import Corpus
from lab.corpus.statistics import statistics
from lab.report import analysis_tables, figures, sweeps, tables
from lab.report.draft import Draft, Section, best_of
from lab.report.findings import method, verdicts
from lab.report.names import SCORE_NAMES
from lab.report.protocol import protocol

_MOST_FAMILY_FIGURES = 4


def ranking(draft: Draft) -> None:
    spread = ": the mean over seeds ± their standard deviation" if draft.has_seeds else ", from one seed"
    caption = f"Exact-match F1 in percent at each run's best epoch{spread}."
    if len(draft.real.ranked) < len(draft.results.ranked):
        caption += " A control is no setting to use, so it has no rank."
    section = draft.section("Ranking")
    if final := draft.results.final:
        seeds = ", ".join(map(str, final.study.seeds))
        text = f"The best of the search, trained again with seeds {seeds}. These scores name the winner."
        section.add("finalists", tables.ranking_table(final), text)
    section.add("ranking", tables.ranking_table(draft.results), caption)
    if second := draft.results.study.second_objective:
        text = (
            f"The Pareto front: no other setting is better on dev {draft.objective} or {SCORE_NAMES[second]} "
            "without being worse on the other."
        )
        section.add(
            "pareto",
            tables.ranking_table(replace(draft.real, trials=draft.real.pareto_front), brief=True),
            text,
        )


def differences(draft: Draft) -> None:
    evidence, section = draft.evidence, draft.section("Which differences are real")
    if is_split := len(evidence.families) > 1:
        section.lead.append(
            f"The settings fall into {len(evidence.families)} families, by variant, shots and dev set, whose "
            "tests are corrected apart. First comes the best of each: on dev, the best of many settings has "
            "an edge over the best of few."
        )
    for split in tables.scored_splits(draft.results):
        with draft.optional(f"Intervals and tests {'between the families ' * is_split}on {split}"):
            # Dev's verdicts lead the page.
            _comparison(draft, section, evidence.overall(split), "", with_verdicts=split == "test")
    searched = [each for each in evidence.families if is_split and each.results.ranked[1:]]
    for number, family in enumerate(searched, 1):
        part = draft.section(f"Within {family.name}", is_part=True)
        for split in tables.scored_splits(draft.results):
            with draft.optional(f"Intervals and tests within {family.name} on {split}"):
                comparison = evidence.within(family, split)
                _comparison(draft, part, comparison, f"-{number}", True, number <= _MOST_FAMILY_FIGURES)


def _comparison(
    draft: Draft,
    section: Section,
    comparison: Comparison,
    suffix: str,
    with_verdicts: bool,
    drawn: bool = True,
) -> None:
    split = comparison.split
    gap = " and the gap to dev's best" if comparison.pairs else ""
    caption = f"{split.title()} {draft.objective}{gap}, with 95% intervals."
    if comparison.pairs > 1:
        caption += (
            " The verdicts are corrected for all the pairs and the intervals are not, so they may disagree."
        )
    if drawn:
        section.add(
            ("scores" if split == "dev" else f"{split}-scores") + suffix,
            figures.scores_figure(comparison),
            caption + best_of(figures.MOST_SCORES, len(comparison.systems)),
        )
    table = analysis_tables.comparison_table(comparison)
    section.add(f"{split}-comparison{suffix}", table, method(comparison), is_folded=bool(suffix))
    if with_verdicts:
        section.lead += [f"{'On test: ' * (split == 'test')}{line}" for line in verdicts(comparison)]


def scores(draft: Draft) -> None:
    results, split, section = draft.results, draft.split, draft.section("Results")
    table, notes = tables.results_table(results, split)
    caption = ["Precision (P), recall (R) and F1 in percent.", *notes]
    section.add("results", table, " ".join(caption))
    if protocol(results) and (quoted := tables.published_table(results, split)):
        caption = [
            "Published scores, for reference only: they come from full training, unlike these.",
            quoted[1],
        ]
        section.add("published", quoted[0], " ".join(caption), is_folded=True)
    _sweeps(draft, section)
    figure, shown = figures.types_figure(results, split), figures.most_heat_settings(results, split)
    text = (
        f"{split.title()} F1 by type and setting, as the mean over seeds. In brackets are the type's "
        f"{split} mentions, and * marks a few-shot type."
    )
    if len(tables.type_table(results.ranked, split).cells) > figures.MOST_TYPES:
        text += f" The first {figures.MOST_TYPES} types are drawn."
    section.add("f1-by-type", figure, text + best_of(shown, len(results.ranked)))
    for each in tables.scored_splits(results):
        text = f"{each.title()} F1 by type, for every setting."
        if draft.evidence.differs_in("train") or draft.evidence.differs_in(each):
            text += " The counts of mentions are one run's, and differ in others."
        section.add(f"{each}-types", tables.type_table(results.ranked, each), text, is_folded=True)


def _sweeps(draft: Draft, section: Section) -> None:
    results, split, most = draft.results, draft.split, sweeps.MOST_LINES
    for path, name in (N, "N"), (SHOTS, "k"):
        if panels := sweeps.sweep(results, path):
            caption = [f"{split.title()} {draft.objective} against {name}."]
            caption += ["Bands are ± one standard deviation over seeds."] * draft.has_seeds
            caption += ["A dashed setting ignores N."] * (path == N)
            if len(panels) > sweeps.MOST_PANELS:
                caption.append(f"The first {sweeps.MOST_PANELS} of {len(panels)} variants are drawn.")
            if split == "dev" and draft.evidence.differs_in("dev"):
                caption.append("The points are on different dev sets, so score test for a fair curve.")
            if len({label for each in sweeps.sweep(draft.real, path).values() for label in each}) > most:
                caption.append(f"Only the best {most} settings are drawn.")
            section.add(f"f1-by-{name.lower()}", sweeps.sweep_figure(results, path, split), " ".join(caption))


def search(draft: Draft) -> None:
    real, section = draft.real, draft.section("Training and search")
    if any(record.history[1:] for trial in real.ranked[: figures.MOST_CURVES] for record in trial.records):
        bands = "Lines are means over seeds, and bands their range. " if draft.has_seeds else ""
        caption = f"Learning curves. {bands}Losses of different kinds of model don't compare."
        caption += best_of(figures.MOST_CURVES, len(real.ranked))
        section.add("curves", figures.curves_figure(real), caption)
    else:
        draft.left_out.append("Learning curves. The best settings were scored only once in training.")
    if len(real.ranked) > 1:
        order = "TPE proposed them" if real.study.sampler.kind == "tpe" else "the grid lists them"
        caption = f"The trials in the order that {order}, and the best so far."
        section.add("history", figures.history_figure(real), caption)
    with draft.optional("The importances of the searched settings"):
        if shares := path_importances(real):
            caption = (
                "How the variation in the dev score divides among the searched settings, by Optuna's "
                "fANOVA. The shares add up to 100 even where that variation is chance."
            )
            section.add("importances", figures.importances_figure(shares), caption)


def corpus_counts(draft: Draft, corpus: Corpus | None) -> None:
    best, section = draft.real.ranked[0], draft.section("Corpus")
    record = best.records[0]
    mentions = {"train": record.train_mentions}
    for split in tables.scored_splits(draft.results):
        mentions[split] = {name: each.gold for name, each in getattr(record, split).types.items()}
    if corpus:
        mentions |= {split: each.types for split, each in statistics(corpus).items() if each.mentions}
    whose = f" As read by {best.label}, seed {best.runs[0].seed}." if protocol(draft.results) else ""
    if mentions["train"] and (corpus or asked_by(record) == "all"):
        caption = "The class distribution. Head, body and tail hold about 80%, 15% and 5% of the mentions."
        section.add("classes", figures.classes_figure(mentions["train"]), caption + whose)
    section.add(
        "counts", tables.counts_table(mentions), f"Mentions by type and split.{whose}", is_folded=True
    )
