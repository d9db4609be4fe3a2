import csv
import re
import shutil
import subprocess
from html import escape
from pathlib import Path

import pytest

import lab
from lab.report.context import Report
from lab.report.page import write_report
from lab.report.section import SECTIONS, ReportItem
from lab.report.sections.ranking import results_table
from lab.report.sections.sweeps import sweep_item
from lab.report.sections.training import curves_figure
from lab.report.summary import findings
from lab.report.table import Table
from lab.study.file import read_study
from lab.study.folder import StudyFolder
from lab.study.planning import plan_at
from lab.study.results import read_results
from lab.study.state import StudyState
from lab.workspace import Workspace
from tests.study.helpers import DROPOUT, TEMPLATE, N, write_odd_corpus, write_run, write_study


@pytest.fixture
def finish(tmp_path, tiny_corpus):
    """Results in which each trial's seeds find the given shares of dev. None leaves a run pending."""
    shutil.copytree(tiny_corpus, tmp_path / "corpus")

    def results(*shares, **keys):
        keys = {"search": {DROPOUT: [at / 10 for at in range(len(shares))]}} | keys
        study = read_study(write_study(tmp_path, seeds=list(range(len(shares[0]))), **keys))
        workspace = Workspace(tmp_path)
        for result, by_seed in zip(read_results(study, workspace).trials, shares, strict=True):
            for seed, share in enumerate(by_seed):
                if share is not None:
                    plan = plan_at(study.variants["base"], result.trial.values, seed)
                    write_run(plan, workspace.runs, dev=share, test=1 - share)
        return read_results(study, workspace)

    return results


def read(path):
    return path.read_text(encoding="utf-8")


def read_csv(path):
    return list(csv.DictReader(read(path).splitlines()))


def test_the_report_leads_with_the_finding_and_ranks_by_dev(finish):
    results = finish([0.1, 0.1], [1, 1], score_test=True)
    path = write_report(results)
    page = read(path)
    assert page.index("Use “dropout=0.1”: its dev micro F1, 100.0 ± 0.0, is clearly") < page.index("<img")
    assert "Avoid “dropout=0.0”" in page and "On test, which chose nothing, “dropout=0.1” scores 0.0 " in page
    assert results.trials[0].records[0].data["dev"] in page and "torch 2.13.0" in page
    assert not re.search(r"https?:|<script", page)
    first, second = read_csv(path.parent / "tables/ranking.csv")
    assert (first["Rank"], first["Setting"], first["Dev micro F1"]) == ("1", "dropout=0.1", "100.0")
    assert float(second["Test micro F1"]) > float(first["Test micro F1"])


def test_the_spread_is_the_sample_deviation(finish):
    [row] = read_csv(write_report(finish([0, 1])).parent / "tables/ranking.csv")
    assert (float(row["Dev micro F1"]), float(row["Dev micro F1 SD"])) == (50, pytest.approx(70.7107))


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ([[0.5], [1]], "a better setting can't be told from a luckier run"),
        ([[0.9, 0.4], [0.8, 1]], "No setting is clearly best"),
        ([[0.9, 0.4], [0.8, 1], [0.3, 0.7]], "None is surely worse: the lowest, “dropout=0.2”, is"),
        ([[1, 1], [1, 1], [0.1, 0.1]], "tied with “dropout=0.1”"),
        ([[1], [0]], "1 run of 2 predicted nothing"),
        ([[0.5, 0.5], [1, None]], "The only finished setting, “dropout=0.0”"),
        ([[None]], "nothing to rank"),
    ],
)
def test_findings_claim_no_more_than_the_runs_show(finish, shares, words):
    assert words in " ".join(findings(finish(*shares)))


def test_no_winner_is_named_among_zeros(finish):
    results = finish([0], [0])
    page = read(path := write_report(results))
    assert "No winner: every finished run predicted nothing" in page and 'best"' not in page
    assert "dropout" not in " ".join(findings(results))
    assert [row["Rank"] for row in read_csv(path.parent / "tables/ranking.csv")] == ["", ""]


def remember(results):
    """As running the study does."""
    state = StudyState(study_digest=results.study.digest, trials=[each.trial for each in results.trials])
    StudyFolder(results.workspace, "trial").write(state)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_unfinished_study_says_what_is_missing(finish):
    path = write_report(finish([None], search={DROPOUT: [0.7]}))
    assert re.search(r"(?s)What is missing.*dropout=0\.7.*pending", read(path))


@pytest.mark.parametrize("change", ["label", "no runs", "more seeds", "first release"])
def test_a_report_is_never_replaced_by_an_emptier_one(finish, cli, tmp_path, change):
    results = finish([0.5], [1])
    remember(results)
    page = write_report(results)
    if change == "label":
        train = tmp_path / "corpus/train.jsonl"
        train.write_text(read(train).replace("CITY", "PERSON", 1), encoding="utf-8")
    elif change != "more seeds":
        shutil.rmtree(tmp_path / "runs")
    if change == "first release":
        page.write_text('<p class="soft">2 of 2 runs complete</p>')
    before = contents(page.parent)
    refusal = cli("report", "trial.yaml", *["--set", "seeds=[0,1]"] * (change == "more seeds"))
    assert refusal.code == 1 and "was kept" in refusal.err and contents(page.parent) == before


def test_a_rebuild_drops_stale_files_and_keeps_the_users(finish):
    results = finish([0.5, 0.6], [1, 1])
    folder = write_report(results).parent
    assert {path.name for path in folder.iterdir() if path.is_file()} == {
        "index.html",
        "dev-comparison.csv",
        ".written",
    }
    (folder / "mine.txt").touch()
    page = write_report(results, with_text=False, with_files=False)
    names = {path.name for path in contents(folder)}
    assert names == {"index.html", "dev-comparison.csv", "answer.png", ".written", "mine.txt"}
    assert "<a " not in read(page)


def test_what_says_nothing_is_left_out(finish):
    page = write_report(finish([0.5, 0.6]))
    assert [row["Verdict"] for row in read_csv(page.with_name("dev-comparison.csv"))] == ["best on dev"]
    assert not re.search("Which differences|The search|A question per type|Attention</h2>|>base<", read(page))


def test_a_users_section_joins_a_report_made_from_a_path(finish, tmp_path, monkeypatch):
    finish([1])
    monkeypatch.chdir(tmp_path)
    for field in "_entries", "_modules":
        monkeypatch.setattr(SECTIONS, field, dict(getattr(SECTIONS, field)))

    @lab.register_section("Mine")
    def count_settings(report, section):
        section.add(f"<{len(report.trials)} setting>", ReportItem("mine", Table(["A"], [[1]]), "My table."))

    page = lab.report("trial.yaml")
    assert re.search(r"(?s)Mistakes</h2>.*Mine</h2>.*&lt;1 setting&gt;.*Provenance</h2>", read(page))
    assert read_csv(page.parent / "tables/mine.csv") == [{"A": "1"}]


def test_leaks_and_a_model_written_corpus_are_among_the_limits(finish):
    results = finish([1])
    record = results.trials[0].records[0]
    record.splits = {"how": ["Dev was taken from train."], "leaks": ["3 test texts are also in train."]}
    record.credit = "Model-written and model-labelled."
    limits, _, topics = read(write_report(results)).partition('<details class="topic"')
    assert "3 test texts are also in train." in limits and "Model-written" in limits
    assert "Dev was taken from train." in topics


@pytest.mark.parametrize(("dev", "warned"), [(3, True), (2, False)])
def test_it_says_when_dev_holds_more_few_shot_labels(finish, tmp_path, dev, warned):
    corpus = write_odd_corpus(tmp_path / "odd", ["RARE", "COMMON"], train=2, dev=dev)
    page = read(write_report(finish([1], corpus=corpus, data={"few_shot_types": ["RARE"]})))
    assert (f"more few-shot labels than train ({dev} against 2)" in page) == warned


def test_users_text_stays_text(finish, tmp_path, all_formats):
    types = ["C++", "C#", "org:political", "ตำแหน่ง", "A_B & 5%", "<b>", "[Город]", "a|b\\~^", "=1+1"]
    template = r"<i>{name}</i> $\x$ ตำแหน่ง"
    corpus = write_odd_corpus(tmp_path / "odd", types)
    path = write_report(finish([1], corpus=corpus, search={TEMPLATE: [template]}))
    page = read(path)
    assert all(escape(text) in page for text in [*types, template])
    assert "<b>" not in page and "<i>" not in page
    assert {row["Type"] for row in read_csv(path.parent / "tables/dev-types.csv")} == {*types[:-1], "'=1+1"}
    assert "<b>" not in read(path.parent / "mistakes/spans.html")
    assert "$\\x$" in read(path.parent / "figures/types.svg")  # drawn as plain glyphs
    assert all(re.fullmatch(r"[a-z0-9.-]+", file.name) for file in path.parent.rglob("*"))
    markdown = read(path.parent / "tables/counts.md")
    assert r"| A\_B \& 5% |" in markdown and r"| a\|b\\\~^ |" in markdown and r"\<b\>" in markdown
    pdf = (path.parent / "figures/classes.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(7.7 / 2.54 * 72, abs=0.5)
    assert (path.parent / "figures/classes.png").read_bytes().startswith(b"\x89PNG")

    if not shutil.which("xelatex"):
        pytest.skip("no TeX engine is installed")
    command = ["xelatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "tables.tex"]
    compiled = subprocess.run(
        command, cwd=path.parent / "tables", capture_output=True, text=True, errors="replace"
    )
    assert compiled.returncode == 0, compiled.stdout[-2000:]
    if "Thai shows as boxes" not in page:
        assert "Missing character" not in (path.parent / "tables/tables.log").read_text(errors="replace")


def test_a_replaced_run_changes_tables_and_figures_and_nothing_else_does(finish, draw):
    def files(results):
        return {file.name: file.read_bytes() for file in write_report(results).parent.rglob("*.*")}

    before, again, after = files(finish([0.5], [0.8])), files(finish([0.5], [0.8])), files(finish([1], [0.8]))
    assert before == again and before.keys() == after.keys()
    tables = ["ranking", "results", "dev-comparison", "dev-types", "mistakes", "recall"]
    changed = [f"{name}.{suffix}" for name in tables for suffix in ("tex", "csv", "md")]
    changed += [f"{name}.svg" for name in ("scores", "curves", "types", "breakdown", "answer")]
    assert [name for name in [*changed, "index.html", "spans.html"] if before[name] == after[name]] == []


@pytest.mark.parametrize("with_corpus", [True, False])
def test_a_moved_workspace_gives_the_same_report(finish, tmp_path, tmp_path_factory, with_corpus):
    results = finish([0.5], [1])
    remember(results)
    page = read(write_report(results))
    moved = tmp_path_factory.mktemp("moved")
    for name in ["runs", "trial.yaml", *["corpus"] * with_corpus]:
        shutil.move(tmp_path / name, moved)
    rebuilt = read(write_report(read_results(read_study(moved / "trial.yaml"), Workspace(moved))))
    if with_corpus:
        assert rebuilt == page
    else:
        assert rebuilt.split("Seen and unseen")[0] == page.split("Seen and unseen")[0]
        assert re.search(r"(?s)Left out of this report.*The overlap table\. The corpus", rebuilt)
        assert "spans.html" in rebuilt and "overlap.csv" not in rebuilt


def test_a_workspace_of_format_1_reports(cli, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored/format-1", tmp_path, dirs_exist_ok=True)
    assert cli("report", "study.yaml").code == 0
    page = read(tmp_path / "reports/stored/index.html")
    assert "“joint” has the highest dev macro F1, 84.1" in page and "head-view.html" in page


def test_a_search_over_n_gets_its_curve(finish):
    search = {TEMPLATE: ["keyword", "examples", "components"], N: [1, 2, 3]}
    results = finish([0.2, 0.3], *[[0.8, 0.9]] * 6, search=search)
    lines = sweep_item(Report.of(results), N).content.figure.axes[0].lines
    assert [(line.get_linestyle(), list(line.get_xdata())) for line in lines] == [
        (style, [1, 2, 3]) for style in ("-", "-", "--")
    ]
    assert set(lines[2].get_ydata()) == {results.ranked[-1].score("micro_f1").mean}
    assert "keyword, n=" not in read(write_report(results))


def test_a_setting_that_was_scored_once_has_no_curve(finish):
    results = finish([0.5], [1])
    results.ranked[0].records[0].history[1:] = []
    score_axes, loss_axes = curves_figure(Report.of(results)).content.figure.axes
    assert len(score_axes.lines) == 1 and list(loss_axes.lines[0].get_ydata()) == [1, 0.5]


def test_without_text_no_file_quotes_the_corpus(finish):
    results = finish([0.5], [1])
    folder = write_report(results).parent
    assert "губернатор" in read(folder / "mistakes/spans.html")
    write_report(results, with_text=False)
    assert (folder / "tables/overlap.csv").exists()
    pattern = "{name} - это сущности, такие как {components}."  # the lab's own words
    assert pattern in read(folder / "index.html")
    assert not [file for file in folder.rglob("*.*") if re.search("[а-я]", read(file).replace(pattern, ""))]


def test_published_scores_are_quoted_only_beside_their_own_corpus(finish, shared):
    assert "quoted" not in results_table(Report.of(finish([1]))).content.to_csv()
    runne = shared / "data" / "runne"
    item = results_table(Report.of(finish([0], corpus=runne, search={TEMPLATE: ["keyword"]})))
    assert "don't compare" in item.caption and "Of the quoted systems" in item.note
    ours, *quoted = item.content.rows
    assert ours[1] == "this study" and all(row[0].endswith("(quoted)") for row in quoted)
    published = read_csv(shared / "published" / "scores.csv")
    scores = {cell for row in quoted for cell in row}
    assert {row["f1"] for row in published if row["corpus"] == "runne"} <= scores
