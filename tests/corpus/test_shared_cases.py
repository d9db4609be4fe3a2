"""The small files that people publish and export, each with its right result."""

import json
import shlex
import shutil
from pathlib import Path

from lab.corpus import read_corpus


def quoted(document):
    return sorted([document.quote(mention), mention.type] for mention in document.mentions)


def texts_and_mentions(documents):
    return [(" ".join(document["text"].split()), sorted(document["mentions"])) for document in documents]


def check_case(result, arguments, expected):
    if "refusal_contains" in expected or result.code:
        words = expected.get("refusal_contains") or expected.get("or_refusal_contains")
        assert result.code and words, result.err
        assert all(word in result.err for word in words), result.err
        return
    assert all(word in result.out + result.err for word in expected.get("output_contains", ()))
    for key, value in expected.get("scores", {}).items():
        assert round(json.loads(result.out)[key], 2) == value
    for kind, count in expected.get("findings", {}).items():
        findings = json.loads(result.out)["findings"]
        assert sum(len(finding["cases"]) for finding in findings if finding["kind"] == kind) == count
    if "scores" in expected:
        return
    paths = [argument for argument in arguments if Path(argument).exists()]
    corpus = read_corpus(paths[-1])
    documents = [document for split in corpus.splits.values() for document in split]
    if wanted := expected.get("documents") or expected.get("documents_ignoring_runs_of_spaces"):
        found = [{"text": document.text, "mentions": quoted(document)} for document in documents]
        assert texts_and_mentions(found) == texts_and_mentions(wanted)
    if "documents" in expected:
        assert [document.text for document in documents] == [document["text"] for document in wanted]
    if "mentions" in expected:
        assert sorted(pair for document in documents for pair in quoted(document)) == sorted(
            expected["mentions"]
        )
    assert expected.get("language", corpus.language) == corpus.language


def test_every_case_gives_its_right_result(shared, cli, tmp_path, monkeypatch):
    cases = [folder for folder in sorted((shared / "cases" / "files").iterdir()) if folder.is_dir()]
    assert len(cases) >= 25
    failures, refused = {}, set()
    for case in cases:
        monkeypatch.chdir(shutil.copytree(case, tmp_path / case.name, copy_function=shutil.copyfile))
        Path().chmod(0o755)
        _, *arguments = shlex.split(Path("cmd.txt").read_text("utf-8"))
        result = cli(*arguments)
        if result.code:
            refused.add(case.name)
        try:
            check_case(result, arguments, json.loads(Path("expected.json").read_text("utf-8")))
        except AssertionError as error:
            failures[case.name] = str(error)
    assert failures == {}
    assert refused == {"label-studio-path-as-text", "pubtator-as-raw-text", "webanno-tsv"}
