import pytest

from lab.errors import LabError
from lab.report.folder import replace_files, write_files


def contents(folder):
    return {path.name: path.read_text() for path in folder.rglob("[!.]*") if path.is_file()}


def test_a_users_file_stops_the_whole_write(tmp_path):
    (tmp_path / "b.csv").write_text("mine")
    with pytest.raises(LabError, match=r"didn't write.*b\.csv"):
        write_files(tmp_path, {"a.csv": "new", "b.csv": "new"})
    assert contents(tmp_path) == {"b.csv": "mine"}


def test_the_labs_own_file_is_replaced_until_it_is_edited(tmp_path):
    write_files(tmp_path, {"a.tex": "first"})
    write_files(tmp_path, {"b.tex": "other"})
    write_files(tmp_path, {"a.tex": "second"})
    assert contents(tmp_path) == {"a.tex": "second", "b.tex": "other"}
    (tmp_path / "a.tex").write_text("polished")
    with pytest.raises(LabError, match="edited"):
        write_files(tmp_path, {"a.tex": "third"})


def test_an_input_is_never_replaced_even_if_the_lab_wrote_it(tmp_path):
    [path] = write_files(tmp_path, {"overlap.csv": "terms"})
    with pytest.raises(LabError, match="input"):
        write_files(tmp_path, {"overlap.csv": "table"}, inputs=[None, tmp_path / "." / path.name])
    assert path.read_text() == "terms"


def test_replacing_deletes_only_the_labs_unedited_files(tmp_path):
    replace_files(tmp_path, {"old/a.csv": "stale", "b.csv": "stale", "c.csv": "first"})
    (tmp_path / "b.csv").write_text("polished")
    (tmp_path / "mine.txt").write_text("mine")
    replace_files(tmp_path, {"c.csv": "second"})
    assert contents(tmp_path) == {"b.csv": "polished", "c.csv": "second", "mine.txt": "mine"}
    assert not (tmp_path / "old").exists()


def test_a_report_of_the_first_release_is_replaced(tmp_path):
    for name, text in {".written": "a.csv\nb.csv\n", "a.csv": "old", "b.csv": "old"}.items():
        (tmp_path / name).write_text(text)
    replace_files(tmp_path, {"a.csv": "new"})
    assert contents(tmp_path) == {"a.csv": "new"}
