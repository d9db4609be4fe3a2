import csv
import re
import shutil
import subprocess
from html import escape

import pytest

from lab.analysis.study import path_importances
from lab.report.findings import findings
from lab.report.page import write_report
from lab.report.sweeps import sweep_figure
from lab.report.tables import results_table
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
    assert page.index("dropout=0.1 has the highest dev micro F1: 100.00 ± 0.00") < page.index("<table")
    assert (
        "significantly ahead of the rest" in page
        and "On test, which chose nothing, dropout=0.1 scores 0.00" in page
    )
    assert results.trials[0].records[0].data["dev"] in page and "torch 2.13.0" in page
    assert not re.search(r"https?:|<script", page)
    first, second = read_csv(path.with_name("ranking.csv"))
    assert (first["Rank"], first["Setting"], first["Dev micro F1"]) == ("1", "dropout=0.1", "100.0")
    assert float(second["Test micro F1"]) > float(first["Test micro F1"])


def test_the_spread_is_the_sample_deviation(finish):
    [row] = read_csv(write_report(finish([0, 1])).with_name("ranking.csv"))
    assert (float(row["Dev micro F1"]), float(row["Dev micro F1 SD"])) == (50, pytest.approx(70.7107))


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ([[0.5], [1]], "a better setting can't be told from a luckier run"),
        ([[0.9, 0.4], [0.8, 1]], "no other setting can be told apart from it"),
        ([[1], [1], [0.5]], "2 of 3 settings tie"),
        ([[1], [0]], "1 run of 2 predicted nothing"),
        ([[0.5, 0.5], [1, None]], "The only finished setting, dropout=0.0"),
        ([[None]], "nothing to rank"),
    ],
)
def test_findings_claim_no_more_than_the_runs_show(finish, shares, words):
    assert words in " ".join(findings(finish(*shares)))


def test_no_winner_is_named_among_zeros(finish):
    results = finish([0], [0])
    page = read(path := write_report(results))
    assert "No winner: every finished run predicted nothing" in page and 'class="leader"' not in page
    assert "dropout" not in " ".join(findings(results))
    assert [row["Rank"] for row in read_csv(path.with_name("ranking.csv"))] == ["", ""]


def test_an_unfinished_study_says_what_is_missing_and_drops_stale_files(finish):
    write_report(finish([1])).with_name("mine.txt").touch()
    path = write_report(finish([None], search={DROPOUT: [0.7]}))
    assert re.search(r"(?s)What is missing.*dropout=0\.7.*pending", read(path))
    assert {file.name for file in path.parent.iterdir()} == {"index.html", "mine.txt", ".written"}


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
    assert {row["Type"] for row in read_csv(path.with_name("dev-types.csv"))} == {*types[:-1], "'=1+1"}
    assert "<b>" not in read(path.with_name("spans.html"))
    assert escape(template) in read(path.with_name("scores.svg"))  # drawn as one run of plain glyphs
    assert all(re.fullmatch(r"[a-z0-9.-]+", file.name) for file in path.parent.iterdir())
    markdown = read(path.with_name("counts.md"))
    assert r"| A\_B \& 5% |" in markdown and r"| a\|b\\\~^ |" in markdown and r"\<b\>" in markdown
    pdf = path.with_name("classes.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(7.7 / 2.54 * 72, abs=0.5)
    assert path.with_name("classes.png").read_bytes().startswith(b"\x89PNG")

    if not shutil.which("xelatex"):
        pytest.skip("no TeX engine is installed")
    command = ["xelatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "tables.tex"]
    compiled = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout[-2000:]
    if "Thai shows as boxes" not in page:
        assert "Missing character" not in path.with_name("tables.log").read_text(errors="replace")


def test_a_replaced_run_changes_tables_and_figures_and_nothing_else_does(finish, draw):
    def files(results):
        return {file.name: file.read_bytes() for file in write_report(results).parent.iterdir()}

    before, again, after = files(finish([0.5], [0.8])), files(finish([0.5], [0.8])), files(finish([1], [0.8]))
    assert before == again and before.keys() == after.keys()
    tables = ["ranking", "results", "dev-comparison", "dev-types", "mistakes", "recall"]
    changed = [f"{name}.{suffix}" for name in tables for suffix in ("tex", "csv", "md")]
    changed += [f"{name}.svg" for name in ("scores", "curves", "f1-by-type", "breakdown", "history")]
    assert [name for name in [*changed, "index.html", "spans.html"] if before[name] == after[name]] == []


@pytest.mark.parametrize("with_corpus", [True, False])
def test_a_moved_workspace_gives_the_same_report(finish, tmp_path, tmp_path_factory, with_corpus):
    results = finish([0.5], [1])
    ledger = StudyState(study_digest=results.study.digest, trials=[each.trial for each in results.trials])
    StudyFolder(results.workspace, "trial").write(ledger)
    page = read(write_report(results))
    moved = tmp_path_factory.mktemp("moved")
    for name in ["runs", "trial.yaml", *["corpus"] * with_corpus]:
        shutil.move(tmp_path / name, moved)
    rebuilt = read(write_report(read_results(read_study(moved / "trial.yaml"), Workspace(moved))))
    if with_corpus:
        assert rebuilt == page
    else:
        assert rebuilt.split("Mistakes</h2>")[0] == page.split("Mistakes</h2>")[0]
        assert re.search(r"(?s)Left out of this report.*errors by entropy\. The corpus", rebuilt)
        assert "spans.html" in rebuilt and "overlap.csv" not in rebuilt


def test_a_search_over_n_gets_its_curve_and_importances(finish, draw):
    search = {TEMPLATE: ["keyword", "examples", "components"], N: [1, 2, 3]}
    results = finish([0.2, 0.3], *[[0.8, 0.9]] * 6, search=search)
    lines = sweep_figure(results, N).figure.axes[0].lines
    assert [(line.get_linestyle(), list(line.get_xdata())) for line in lines] == [
        (style, [1, 2, 3]) for style in ("-", "-", "--")
    ]
    assert set(lines[2].get_ydata()) == {results.ranked[-1].score("micro_f1").mean}
    (first, share), _ = path_importances(results)
    assert first == "template" and share > 0.95
    assert {"f1-by-n.svg", "importances.svg"} <= {
        file.name for file in write_report(results).parent.iterdir()
    }


def test_without_text_no_file_quotes_the_corpus(finish):
    results = finish([0.5], [1])
    folder = write_report(results).parent
    assert "губернатор" in read(folder / "spans.html")
    write_report(results, with_text=False)
    assert (folder / "overlap.csv").exists()
    assert [file.name for file in folder.iterdir() if re.search("[а-я]", read(file))] == []


def test_published_scores_are_quoted_only_beside_their_own_corpus(finish, shared):
    assert "quoted" not in results_table(finish([1]), "dev")[0].to_csv()
    runne = shared / "data" / "runne"
    results = finish([0], corpus=runne, search={TEMPLATE: ["keyword"]})
    table, notes = results_table(results, "dev")
    assert "don't compare" in notes[0] and "don't compare" not in results_table(results, "test")[1][0]
    ours, *quoted = table.rows
    assert ours[-1] == "this study" and all(row[-1].startswith("quoted: ") for row in quoted)
    published = read_csv(shared / "published" / "scores.csv")
    scores = {cell for row in quoted for cell in row}
    assert {row["f1"] for row in published if row["corpus"] == "runne"} <= scores
