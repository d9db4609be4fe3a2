"""Settings files as people type them."""

import pytest

from lab.config import parse_overrides, read_yaml, validate
from lab.corpus.settings import Description
from lab.runs import read_run_settings
from lab.study.schema import StudyFile


def write(folder, text):
    (folder / "file.yaml").write_text(text, encoding="utf-8")
    return folder / "file.yaml"


def test_words_that_yaml_takes_for_something_else_stay_text(tmp_path):
    file = write(tmp_path, "language: no\nfew_shot_types: [ON, NO, 2027-02-30, =]")
    description = validate(Description, read_yaml(file), file)
    assert description.language == "no"
    assert description.few_shot_types == ("2027-02-30", "=", "NO", "ON")
    assert parse_overrides(["data.language=no"]) == {"data.language": "no"}


@pytest.mark.parametrize(("on", "off"), [("true", "false"), ("yes", "no"), ("On", "Off")])
def test_a_switch_takes_each_of_yamls_words(tmp_path, on, off):
    text = f"data: {{path: .}}\nscore_test: {on}\nmodel: {{trunk: {on}, tune_thresholds: {off}}}"
    as_typed = read_run_settings(write(tmp_path, text))
    plain = read_run_settings(write(tmp_path, "data: {path: .}\nscore_test: true\nmodel: {trunk: {}}"))
    assert as_typed == plain


def test_a_study_may_be_named_like_a_date(tmp_path):
    file = write(tmp_path, "name: 2027-02-30\nbase: {}\ncontrols: yes")
    study = validate(StudyFile, read_yaml(file), file)
    assert study.name == "2027-02-30"
    assert study.controls
