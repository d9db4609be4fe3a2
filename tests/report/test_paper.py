"""A study of wordings over type folds: its page in a browser, and its tables and figures in a paper."""

import ast
import csv
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import lab.report
from lab.config import read_yaml
from lab.errors import LabError
from lab.files import RESOURCES
from lab.report import latex
from lab.report.context import Report
from lab.report.page import write_report
from lab.report.paper import PaperItem, available, make
from lab.report.sections.wording import wording_table
from lab.report.style import Style
from lab.report.summary import answer
from lab.report.table import Label, Table
from lab.study.results import Summary
from tests.report.article import check_compiles
from tests.report.boxes import drawn_texts, text_faults
from tests.report.studies import TYPES, shots_study, wordings_study

PAPER = {
    "language": "ru",
    "names": {"definition": "Толкование", "CITY": "Город"},
    "tables": {
        "main": {"show": "ranking", "rows": ["keyword", "definition"], "columns": ["few_shot_macro_f1"]}
    },
}
NEED_MORE = {"attention", "attention-focus", "attention-words", "mrc-figure-1", "adjacency", "entity-graph"}


@pytest.fixture(scope="module")
def report(tmp_path_factory, tiny_bert):
    folder = tmp_path_factory.mktemp("wordings")
    templates = ["keyword", "definition", "components", "definition_components"]
    return Report.of(
        wordings_study(folder, tiny_bert, templates=templates, sizes=[2, 10], paper=PAPER, score_test=True)
    )


@pytest.fixture(scope="module")
def curve(tmp_path_factory):
    return Report.of(shots_study(tmp_path_factory.mktemp("shots")))


@pytest.fixture
def study_file(report, cli, monkeypatch):
    monkeypatch.chdir(report.results.workspace.root)
    return "trial.yaml"


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_the_first_lines_say_what_to_use_what_to_avoid_and_why(report):
    use, avoid, reason = answer(report)
    gain = report.analysis.gain(report.real.ranked[0], report.real.ranked[-1])
    assert use.startswith("Use “definition”") and re.match("Avoid “.*components, n=10”", avoid)
    assert f"{gain.gaps[report.metric].points:.1f} points behind" in avoid
    assert f"shows on {gain.types.wins} of {len(TYPES)} types" in reason
    assert f"{gain.length.from_length.interval[1]:.1f}" in reason.partition("length accounts for")[2]
    assert "overlap with the mentions accounts for no clear part" in reason


def test_a_study_of_shots_answers_with_a_curve_from_zero(curve, draw):
    highest, lead = answer(curve)
    zero_shot = curve.analysis.trial("unchanged: shots=0").score(curve.metric).mean
    assert "is highest at every number of shots" in highest and f"{zero_shot:.1f} at k = 0" in highest
    assert lead.startswith("Its lead over “names_alone” is +")
    chart = make(curve, "figure", "score-by-k", {"width": "column"}).content
    assert chart.figure.axes[0].lines[0].get_ydata()[0] == zero_shot
    assert {"0", "1", "5", "names_alone"} <= {text.get_text() for text, _ in drawn_texts(chart)}
    assert not text_faults(chart)


def test_a_table_of_wordings_never_marks_its_own_best_as_worse(curve):
    for group in curve.analysis.groups:
        table = wording_table(curve, group).content
        assert table.bold and not table.bold & table.marks.keys()


def test_the_page_says_what_each_variant_changes(curve):
    page = write_report(curve).read_text(encoding="utf-8")
    assert "<dt>unchanged</dt>" in page and "model.questions.template=keyword" in page


def test_absent_terms_are_tested_where_a_few_shots_merge_their_wording_with_a_shorter(tmp_path, tiny_bert):
    keys = {"controls": ["absent_terms"], "seeds": [1], "type_folds": 2}
    report = Report.of(wordings_study(tmp_path, tiny_bert, templates=["examples"], **keys))
    [test] = report.analysis.effect(report.analysis.groups[0]).controls
    assert (test.kind, test.against) == ("absent_terms", "template=examples, n=5")


@pytest.fixture(scope="module")
def address(report):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lab.report.chart.FORMATS", ("svg",))
        return write_report(report).as_uri()


def test_the_answer_fits_the_first_screen_and_no_open_topic_hides_a_column(address, page):
    page.goto(address)
    for selector in ".finding", ".first img", ".pattern":
        box = page.locator(selector).bounding_box()
        assert box["y"] + box["height"] < 768 and box["width"] > 300
    assert page.evaluate("document.body.scrollHeight") < 1600
    assert not page.locator("table").first.is_visible()
    page.get_by_role("heading", name="All settings").click()
    assert page.locator("table").first.is_visible()

    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    overflowing = "[document.documentElement, ...document.querySelectorAll('.scroll')]"
    assert not page.evaluate(f"{overflowing}.filter(box => box.scrollWidth > box.clientWidth).length")

    page.get_by_role("link", name="Browse the mistakes").click()
    page.go_back()
    page.reload()
    assert page.locator(".finding").inner_text().startswith("Use “definition”")


def test_a_paper_chooses_rows_columns_names_and_language(report, study_file, cli, tmp_path):
    assert cli("table", study_file, "--out", tmp_path).code == 0
    keyword, definition = read_csv(tmp_path / "main.csv")
    assert list(keyword) == ["Setting", "Test few-shot macro F1", "Test few-shot macro F1 SD"]
    score = report.best.score(report.metric, "test")
    assert float(definition["Test few-shot macro F1"]) == score.mean
    text = (tmp_path / "main.tex").read_text(encoding="utf-8")
    assert rf"Толкование & \textbf{{{score.mean:.2f}}}{{\scriptsize$\pm${score.spread:.2f}}}" in text
    assert re.search(r"keyword & [\d.]+\{.*\}\$\^\\dagger\$ \\\\\nТолкование", text)
    assert r"\begin{table}" in text and "типы разбиты на блоки (2)" in text and "Число запусков: 2" in text

    options = (
        "--type",
        "CITY",
        "--type",
        "LAW",
        "--row",
        "keyword",
        "--name",
        "keyword=Name",
        "--language",
        "en",
    )
    assert cli("table", study_file, "types", *options, "--out", tmp_path).code == 0
    header, _, *rows = (tmp_path / "types.md").read_text(encoding="utf-8").splitlines()
    assert header.endswith("Test mentions | Name |") and [row.split()[1] for row in rows] == ["Город", "LAW"]


@pytest.mark.parametrize(
    ("kind", "name", "options", "words"),
    [
        ("table", "rankng", {}, "Did you mean 'ranking'"),
        ("table", "ranking", {"rows": ["keyword", "definiton"]}, "'definiton'. Did you mean 'definition'"),
        ("figure", "scores", {"rows": ["keywrd"]}, "Did you mean 'keyword'"),
        ("table", "ranking", {"columns": ["f2"]}, "no column 'f2'"),
        ("table", "types", {"types": ["CITTY"]}, "Did you mean 'CITY'"),
        ("table", "ranking", {"language": "de"}, "language"),
        ("figure", "history", {}, "nothing for the figure 'history'"),
        ("figure", "mrc-figure-1", {}, "weights"),
    ],
)
def test_a_mistaken_specification_names_its_fault(report, kind, name, options, words):
    with pytest.raises(LabError, match=words):
        make(report, kind, name, options)


def everything(report, kind, options):
    """All that this study has something for."""
    items = {}
    for name in set(available(report.study, kind)) - NEED_MORE:
        try:
            items[name] = make(report, kind, name, options)
        except LabError as error:
            assert "has nothing for" in str(error)
    return dict(sorted(items.items()))


@pytest.mark.parametrize("language", ["en", "ru"])
def test_every_figure_has_a_readable_form_in_one_column(report, language, monkeypatch, draw):
    monkeypatch.setattr("lab.report.chart.FORMATS", ())
    items = everything(report, "figure", {"width": "column", "language": language})
    assert {"scores", "wording", "factors", "gain", "types", "precision-recall", "confusion"} <= items.keys()
    for name, item in items.items():
        assert item.content.figure.get_figwidth() * 2.54 == pytest.approx(7.7)
        assert (name, text_faults(item.content)) == (name, [])


def test_the_check_of_texts_sees_each_fault(report, draw):
    chart = make(report, "figure", "breakdown").content
    for place, size in (0.5, 8), (0.5, 8), (0.99, 8), (0.1, 4):
        chart.figure.text(place, 0.5, "planted", fontsize=size)
    assert {fault.split(":")[0] for fault in text_faults(chart)} == {"too small", "clipped", "overprinted"}


def test_every_phrase_has_its_russian():
    phrases = read_yaml(RESOURCES / "report/ru.yaml")
    for source in Path(lab.report.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            is_say = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "say"
            if is_say and isinstance(node.args[0], ast.Constant):
                assert node.args[0].value in phrases
    for english, russian in phrases.items():
        assert set(re.findall("{.*?}", english)) == set(re.findall("{.*?}", russian))


def awkward_table():
    """Too wide for a column and too long for a page, with words that have nowhere to break."""
    labels = ["Щ" * 60, "A_B & 5% <C#> ตำแหน่ง", *(f"template=examples, n={n}" for n in range(60))]
    table = Table(["Setting", *TYPES[:4]], [[Label(label), *[Summary(100, 10.5)] * 4] for label in labels])
    text = latex.table_floats(table, Style(width="column"), "Costs 5% & more.", "awkward")
    return PaperItem("awkward", table, {"awkward.tex": text})


@pytest.mark.skipif(not shutil.which("xelatex"), reason="no TeX engine is installed")
def test_tables_and_figures_fit_a_two_column_article_unscaled(report, tmp_path, monkeypatch, draw):
    monkeypatch.setattr("lab.report.chart.FORMATS", ("pdf",))
    russian = everything(report, "table", {"width": "column"}).values()
    english = [make(report, "table", f"mrc-table-{number}", {"language": "en"}) for number in (1, 2, 3)]
    english = [
        replace(item, name=f"en-{item.name}", files={f"en-{item.name}.tex": item.files[f"{item.name}.tex"]})
        for item in english
    ]
    figures = [
        make(report, "figure", "scores", {"width": "page"}),
        make(report, "figure", "types", {"width": "column"}),
    ]
    check_compiles([*english, *figures, *russian, awkward_table()], tmp_path)
