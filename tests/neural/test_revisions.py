import shutil

import pytest
from huggingface_hub import constants

from lab.errors import LabError
from lab.neural.encoder import Encoder
from lab.neural.revisions import pin

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def cached(tiny_bert, tiny_xlmr, tmp_path, monkeypatch):
    """The name of a hub model that is in the cache at two commits, with no network."""
    repository = tmp_path / "models--lab--tiny"
    shutil.copytree(tiny_bert, repository / "snapshots" / OLD)
    shutil.copytree(tiny_xlmr, repository / "snapshots" / NEW)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(NEW)
    (repository / "refs" / "v1").write_text(OLD)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return "lab/tiny"


@pytest.mark.parametrize(
    ("suffix", "commit", "family"), [("", NEW, "xlm-roberta"), ("@v1", OLD, "bert"), (f"@{OLD}", OLD, "bert")]
)
def test_a_name_is_pinned_to_a_commit_and_loads_from_it(cached, suffix, commit, family):
    assert pin(cached + suffix) == f"{cached}@{commit}"
    assert Encoder(cached + suffix).transformer.config.model_type == family


def test_a_revision_that_is_not_there_is_named(cached):
    with pytest.raises(LabError, match="Cannot load the encoder 'lab/tiny@v9'"):
        pin(f"{cached}@v9")


def test_a_folder_has_no_revision(tmp_path):
    (folder := tmp_path / "me@home").mkdir()
    assert pin(str(folder)) == str(folder)
