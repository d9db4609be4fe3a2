"""The mistake browser, in a real one."""

import json
from dataclasses import replace

import pytest

from lab.analysis.mistakes import analyse_mistakes
from lab.analysis.outputs import Outputs
from lab.corpus.formats import native
from lab.document import Document, Mention
from lab.report.spans_page import spans_page
from tests.report.studies import wordings_study
from tests.tiny import parse

HOSTILE = '</script><img src=x onerror="throw 1">'
GOLD = {
    "7": "[JOB мэр [CITY Тулы]] [NAME Анна Белова] из [CITY Сочи] и [NAME Олег] молчат. Идёт дождь.",
    "77": "😀 [CITY Омск] и [CITY Томск] ждут",
}
OLD = {
    "7": "[JOB мэр [CITY Тулы]] [NAME Анна] Белова из [LAND Сочи] и Олег [JOB молчат]. Идёт дождь.",
    "77": "😀 [CITY Омск] и [CITY Томск] ждут",
}
NEW = {"7": GOLD["7"], "77": "😀 Омск и Томск [JOB ждут]"}


def documents(texts):
    return [replace(parse(text), id=id) for id, text in texts.items()]


def outputs(*seeds):
    runs = (list(zip(documents(GOLD), documents(texts), strict=True)) for texts in seeds)
    return Outputs.pool([Outputs(pairs, "dev", "ru", seed=seed) for seed, pairs in enumerate(runs, 1)])


def browse(page, folder, systems):
    (folder / "spans.html").write_text(spans_page(systems), encoding="utf-8")
    page.goto((folder / "spans.html").as_uri())


def choose(page, **choices):
    for name, value in choices.items():
        page.select_option(f"[name={name}]", value)
    return page.text_content("output")


def counts(page):
    return [row.locator(".number").all_text_contents() for row in page.locator("#counts tbody tr").all()]


def test_two_runs_stand_under_one_sentence_through_back_and_reload(page, tmp_path):
    browse(page, tmp_path, {"new": outputs(NEW, GOLD), "old": outputs(OLD, OLD)})
    assert counts(page) == [["12", "0", "0", "2", "1", "8", "3"], ["8", "2", "2", "2", "2", "–", "–"]]
    assert page.text_content("output") == "3 mentions in 1 sentence"
    assert page.locator("article b").all_text_contents() == ["A seed 1", "A seed 2", "B seed 1", "B seed 2"]
    omsk = page.locator(".stretch", has_text="Омск").first
    gold, text, missed = (omsk.locator(part).bounding_box() for part in (".gold", "q", ".missed"))
    assert omsk.locator("q").text_content() == "Омск" and gold["y"] < text["y"] < missed["y"]

    def state():
        fields = [page.input_value(f"[name={name}]") for name in ("run", "seed", "show", "type", "document")]
        return fields, page.text_content("output"), counts(page), page.inner_html("#sentences")

    states = [state()]
    for choice, shown in (
        ({"show": "fixed"}, "8 mentions in 1 sentence"),
        ({"seed": "1"}, "4 mentions in 1 sentence"),
        ({"run": "1"}, "3 mentions in 1 sentence"),
        ({"type": "CITY"}, "2 mentions in 1 sentence"),
    ):
        assert choose(page, **choice) == shown
        states.append(state())
    page.reload()
    assert state() == states[-1]
    page.goto("about:blank")
    for earlier in reversed(states):
        page.go_back()
        assert state() == earlier
    page.go_forward()
    assert state() == states[1]

    choose(page, show="anything")
    page.locator("[name=document]").press_sequentially("77")
    assert page.locator("article > a").all_text_contents() == ["Document 77"]
    page.fill("[name=document]", "7")
    assert page.locator("article > a").all_text_contents() == ["Document 7", "Document 7"]
    page.fill("[name=document]", "8")
    assert page.text_content("output") == "No document has this id"
    page.go_back()
    assert page.input_value("[name=document]") == "" and page.locator("article").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("page", [1024], indirect=True)
def test_users_text_stays_text_and_every_page_is_reached(page, tmp_path):
    gold = Document(f"{HOSTILE}&#", HOSTILE, (Mention.from_spans([(0, 9), (14, 19)], HOSTILE),))
    pairs = [(replace(gold, id=f"{gold.id}{id}"), Document("", HOSTILE, ())) for id in range(60)]
    browse(page, tmp_path, {f"{HOSTILE}\udcff": Outputs(pairs, "dev")})
    assert "".join(page.locator("article").first.locator("q").all_text_contents()).strip() == HOSTILE
    assert choose(page, type=HOSTILE) == "60 mentions in 60 sentences" and not page.locator("img").count()
    page.click("#next")
    page.reload()
    assert page.locator("article").count() == 10
    page.locator("article > a").last.click()
    page.wait_for_function("document.querySelectorAll('article').length === 1")
    assert page.input_value("[name=document]") == f"{gold.id}59"
    page.goto(f"{page.url}&run=9&show=x&page=-3&constructor=1")
    assert page.text_content("output") == "1 mention in 1 sentence"


@pytest.mark.parametrize("page", [1024], indirect=True)
def test_a_study_with_type_folds_is_counted_as_in_the_tables(page, cli, tmp_path, tiny_bert):
    results = wordings_study(tmp_path, tiny_bert, templates=["keyword", "definition"], sizes=[2], controls=[])
    found = json.loads(cli("mistakes", results.study.file, "--out", "out", "--json").out)
    page.goto((tmp_path / "out/spans.html").as_uri())
    shown = counts(page)
    assert [row[:5] for row in shown] == [list(map(str, its["kinds"].values())) for its in found.values()]
    assert len(shown) == 2 and int(shown[0][0]) == sum(
        repeat.dev.correct for repeat in results.ranked[0].repeats
    )
    assert choose(page, show="missed").startswith(f"{shown[0][3]} mentions")


def test_files_of_predictions_are_systems_or_seeds(cli, tmp_path):
    for name, texts in ("gold", GOLD), ("old", OLD), ("new", NEW):
        native.write(documents(texts), tmp_path / f"{name}.jsonl")
    options = "--gold", "gold.jsonl", "--language", "ru"
    found = json.loads(cli("mistakes", "old.jsonl", "new.jsonl", *options, "--out", "out", "--json").out)
    assert found["new.jsonl"]["kinds"] == analyse_mistakes(outputs(NEW)).kinds
    assert "missed,2" in (tmp_path / "out/2/mistakes.csv").read_text()
    pooled = json.loads(cli("mistakes", "a=old.jsonl", "a=new.jsonl", *options, "--json").out)
    assert pooled["kinds"] == analyse_mistakes(outputs(OLD, NEW)).kinds
    assert "need a study file" in cli("mistakes", "old.jsonl", *options, "--setting", "a").err
