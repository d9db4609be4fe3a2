"""Importing, from a real PostgreSQL, what release 0.1 stored there."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

import psycopg
import pytest

from lab.corpus.formats import native
from lab.runs import load_model
from lab.study.file import read_study
from lab.study.results import read_results
from lab.study.servers import Address
from lab.workspace import Workspace
from tests.study import servers

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(scope="module")
def url():
    with servers.postgresql() as url:
        dump = gzip.decompress((RELEASED / "postgresql.sql.gz").read_bytes())
        subprocess.run(
            ["psql", "-q", "-v", "ON_ERROR_STOP=1", url], input=dump, check=True, capture_output=True
        )
        yield url


@pytest.fixture
def study(tmp_path):
    for name in "corpus", "encoder":
        shutil.copytree(Path(__file__).parents[1] / "stored/format-1" / name, tmp_path / name)
    return Path(shutil.copy(RELEASED / "study.yaml", tmp_path))


def test_runs_weights_proposals_and_verdicts_come_back(cli, study, url, tmp_path):
    assert "fetched: 6" in cli("study", "import", study, url).out
    counts = json.loads(cli("study", "status", study, "--json").out)
    assert counts == {"complete": 6, "running": 0, "failed": 0, "pending": 0, "pruned": 2}
    results = read_results(read_study(study), Workspace(tmp_path))
    assert results.ranked[0].label == "head_learning_rate=0.02775"
    assert results.ranked[0].score("micro_f1").mean == pytest.approx(84.85, abs=0.01)
    best = results.best_run.folder
    stored = list(native.read(best.predictions_file("dev")))
    assert load_model(best.path, "cpu").predict(stored) == stored

    best.predictions_file("dev").write_text("the workspace's own")
    assert "fetched: 0" in cli("study", "import", study, url).out
    assert best.predictions_file("dev").read_text() == "the workspace's own"
    assert len(read_results(read_study(study), Workspace(tmp_path)).state.proposals) == 8


def test_a_file_is_never_written_outside_its_run(cli, study, url, tmp_path):
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("INSERT INTO lab_runs_1 VALUES ('odd', 'abc', DEFAULT, 'v')")
        database.execute("INSERT INTO lab_files_1 VALUES ('odd', 'abc', 'v', false, '../../stray', 0, 'x')")
    result = cli("study", "import", study, url, "--set", "name=odd")
    assert result.code == 1 and "outside the folder" in result.err and not any(tmp_path.rglob("stray"))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (("s3cret", "s3cret-wrong"), [], "password authentication failed"),
        (("%2F%40", "/@"), [], "write @ / ? #"),
        (("/postgres", "/postgres?PASSWORD=s3cret"), [], "can hold no secret"),
        (("postgresql:", "mysql:"), [], "must look like postgresql://"),
        (("/postgres", "/template1"), [], "holds no studies"),
        (("", ""), ["--set", "name=shared"], "Did you mean 'shared_1'?"),
    ],
)
def test_a_mistake_is_explained_without_the_password(cli, study, url, change, options, message):
    result = cli("study", "import", study, url.replace(*change), *options)
    assert result.code == 1 and message in result.err
    servers.assert_no_password(result.out + result.err)


def test_a_password_among_the_options_is_kept_apart_too():
    address = Address.of_postgresql("postgresql+psycopg://lab@127.0.0.1/lab?password=s3cret&sslmode=require")
    assert address.url == "postgresql://127.0.0.1/lab?sslmode=require"
    assert address.password == "s3cret" and "s3cret" not in repr(address)
