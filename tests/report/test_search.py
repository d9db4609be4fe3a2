from lab.report.context import Report
from lab.report.page import write_report
from lab.report.paper import make
from lab.report.summary import answer
from tests.report.boxes import text_faults
from tests.study.conftest import empty_database, scripted, workspace  # noqa: F401
from tests.study.helpers import DROPOUT, dropout, tpe


def test_a_search_shows_every_trial_and_its_finalists_name_the_winner(scripted, draw):  # noqa: F811
    scripted.dev = lambda plan: 1 - dropout(plan)
    results = scripted.run(
        search={DROPOUT: {"low": 0, "high": 0.9}},
        sampler=tpe(12),
        pruner={"kind": "median", "first_epoch": 1},
        finalists={"trials": 2, "seeds": [7, 8]},
    )
    report, pruned = Report.of(results), sum(trial.is_pruned for trial in results.trials)
    chart = make(report, "figure", "history", {"width": "column"}).content
    points = [(line.get_marker(), at) for line in chart.figure.axes[0].lines for at in line.get_xdata()]
    assert {at for _, at in points} == set(range(1, 13)) and not text_faults(chart)
    assert sum(marker == "x" for marker, _ in points) == pruned > 0

    first, *_, last = answer(report)
    number = [trial.label for trial in results.trials].index(results.best_trial.label) + 1
    assert "on fresh seeds" in first and report.name(report.best) in first
    assert last == f"The search tried 12 settings and pruned {pruned}; the winner was its trial {number}."
    assert "finalists.csv" in write_report(report).read_text(encoding="utf-8")


def test_the_history_has_every_variant(scripted, draw):  # noqa: F811
    variants = {f"v{number}": {"set": {"model.training.batch_size": number}} for number in range(1, 8)}
    results = scripted.run(search={DROPOUT: {"low": 0, "high": 0.9}}, sampler=tpe(2), variants=variants)
    chart = make(Report.of(results), "figure", "history").content
    assert len(chart.figure.legends[0].get_texts()) == 8 and not text_faults(chart)
