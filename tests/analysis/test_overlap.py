import csv
import json

import pytest

from lab.analysis.outputs import Outputs
from lab.analysis.overlap import Share, listed_terms, overlap, read_terms, recall_by_familiarity
from lab.corpus import Corpus
from lab.errors import LabError
from lab.questions import QuestionSettings
from lab.runs import RunSettings
from lab.runs.plan import plan_run
from tests.study.helpers import write_run
from tests.tiny import parse


def test_the_papers_table_3_is_reproduced(cli, shared):
    table, stop_words = (shared / "published" / f"runne-table3{end}" for end in (".csv", "-stop-words.txt"))
    options = "--language", "ru", "--terms", table, "--stop-words", stop_words, "--json"
    found = json.loads(cli("overlap", shared / "data/runne/data", *options).out)["overlap"]
    matches = [
        round(found[n][row["type"]]["tokens"]["percent"], 2) == float(row[f"share_at_{n}"])
        for row in csv.DictReader(table.read_text(encoding="utf-8").splitlines())
        for n in ("2", "5", "10")
    ]
    assert len(matches) == 87 and sum(matches) >= 61


def test_tokens_and_mentions_are_counted_apart():
    text = parse("[JOB мэра города] и [JOB врач из села], [CITY Тулы]")
    found = overlap([text], {"JOB": ["мэр", "город"], "CITY": ["мэр"], "AGE": ["год"]}, "ru")
    assert (found["JOB"].tokens, found["JOB"].mentions) == (Share(2, 4), Share(1, 2))
    assert found["CITY"].tokens.percent == 0 and found["AGE"].tokens.percent is None


def wording(template):
    return QuestionSettings(template=template, n=1)


def test_any_template_has_terms():
    corpus = Corpus({"train": (parse("[JOB мэра города], [JOB мэру], [JOB мэра города]"),)}, "ru")
    assert listed_terms(corpus, wording("components")) == {"JOB": ("мэр",)}
    assert listed_terms(corpus, wording("examples")) == {"JOB": ("мэр", "город")}
    assert listed_terms(corpus, wording("Найди должности и {tag}")) == {"JOB": ("найти", "должность", "job")}


def test_recall_is_split_by_terms_and_by_training():
    gold = parse("[JOB мэру], [JOB врачу], [JOB мэр села], [JOB судья], [CITY мэр]")
    predicted = parse("[JOB мэру], [JOB врачу], мэр села, [JOB судья], мэр")
    outputs = Outputs(
        [(gold, predicted)],
        "dev",
        language="ru",
        train=[parse("[JOB мэр], [JOB врач]")],
        questions={"JOB": "Мэры"},
    )
    assert recall_by_familiarity(outputs) == {
        "with a term": Share(1, 2),
        "without a term": Share(2, 3),
        "seen": Share(2, 2),
        "unseen": Share(1, 3),
        "with a term, unseen": Share(0, 1),
        "without a term, unseen": Share(1, 2),
    }


def test_the_command_gives_recall_for_a_file(cli, tiny_corpus, tmp_path):
    options = "--language", "ru", "--n", 1, "--run", tiny_corpus / "test.jsonl", "--out", "out", "--json"
    result = json.loads(cli("overlap", tiny_corpus, *options).out)
    with_term = sum(each["mentions"]["part"] for each in result["overlap"]["1"].values())
    assert result["recall"]["with a term"] == {"part": with_term, "whole": with_term, "percent": 100}
    assert (tmp_path / "out/overlap.tex").exists()


@pytest.mark.parametrize(
    "text",
    [
        "type,terms\nCITY,тула омск\nJOB,мэр\n",
        '\ufeffTable 3;\r\n;\r\nType;Terms\r\nCITY ;"Тула, Омск"\r\n\r\nJOB;мэр\r\n',
        "CITY\tтула омск\t12,5\rJOB\tмэр\t3\r",
    ],
)
def test_terms_are_read_as_spreadsheets_save_them(tmp_path, text):
    (file := tmp_path / "terms.csv").write_bytes(text.encode())
    assert read_terms(file, {"CITY", "JOB"}) == {"CITY": ["тула", "омск"], "JOB": ["мэр"]}
    with pytest.raises(LabError, match="Did you mean 'JOBS'"):
        read_terms(file, {"CITY", "JOBS"})


def test_out_never_overwrites_the_commands_input(cli, tiny_corpus, tmp_path):
    (file := tmp_path / "overlap.csv").write_text("type,terms\nCITY,тула\n", encoding="utf-8")
    result = cli("overlap", tiny_corpus, "--language", "ru", "--terms", "overlap.csv", "--out", ".")
    assert result.code == 1 and "this command's input" in result.err
    assert list(tmp_path.iterdir()) == [file] and "тула" in file.read_text(encoding="utf-8")


def test_a_k_shot_run_shows_the_terms_of_its_own_support(cli, tiny_corpus, tmp_path):
    data = {"path": tiny_corpus, "language": "ru", "few_shot_types": ["CITY"], "shots": 1}
    model = {"encoder": "some/encoder", "questions": {"template": "components", "n": 3}}
    run = write_run(plan_run(RunSettings(data=data, model=model)), tmp_path / "runs", 0.5)
    [own] = json.loads(cli("overlap", tiny_corpus, "--run", run.path, "--json").out)["overlap"].values()
    whole = json.loads(cli("overlap", tiny_corpus, "--language", "ru", "--n", 3, "--json").out)["overlap"][
        "3"
    ]
    [term] = own["CITY"]["terms"]
    assert term in run.record.questions["CITY"].lower() and len(whole["CITY"]["terms"]) == 3
