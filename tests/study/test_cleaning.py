import io

import pytest

from lab.errors import LabError
from lab.runs.folder import RunFolder
from lab.study.folder import StudyFolder
from tests.study.helpers import DROPOUT, dropout, write_study

pytestmark = pytest.mark.filterwarnings("ignore:Texts that an earlier split")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_clean_lists_first_and_deletes_only_with_consent(scripted, workspace, cli, monkeypatch):
    def with_weights():
        return [folder.has_weights for folder in folders]

    scripted.dev = dropout
    results = scripted.run(search={DROPOUT: [0.1, 0.2, 0.3, 0.4, 0.5]}, keep_weights="all")
    folders = stale, asked_for, others, beaten, _ = [trial.runs[0].folder for trial in results.trials]
    asked_for.keep_file.touch()
    scripted.run(name="other", search={DROPOUT: [0.3]})
    path = write_study(workspace.root, search={DROPOUT: [0.4, 0.5]})
    for answer in io.StringIO("y\n"), Terminal("n\n"):  # a pipe is no consent
        monkeypatch.setattr("sys.stdin", answer)
        out = cli("study", "clean", path).out
        assert [each for each in folders if each.path.name in out] == [stale, beaten]
        assert "Nothing was deleted" in out and all(with_weights())
    monkeypatch.setattr("sys.stdin", Terminal("y\n"))
    assert "Deleted" in cli("study", "clean", path).out
    assert with_weights() == [False, True, True, False, True]
    assert all(folder.record_file.exists() for folder in folders) and others.has_weights
    assert "nothing to delete" in cli("study", "clean", path).out


def test_clean_spares_a_trunk_and_the_checkpoint_of_a_run_that_will_resume(scripted, workspace, cli):
    def dev(plan):
        folder = RunFolder.of(plan, workspace.runs)
        if plan.settings.seed > 1:
            folder.path.mkdir()
            folder.checkpoint_file.touch()
            raise LabError("Out of memory.") if plan.settings.seed == 2 else KeyboardInterrupt
        return 0.5

    scripted.dev = dev
    trunk = scripted.run(search={DROPOUT: [0.5]}).trials[0].runs[0].folder
    with pytest.raises(KeyboardInterrupt):
        scripted.run(seeds=[1, 2, 3])
    adapted = RunFolder.of(scripted.trained[1], workspace.runs)
    adapted.write_record(adapted.record.model_copy(update={"trunk": trunk.path.name}))
    assert len(list(workspace.runs.glob("*/checkpoint.*"))) == 2
    with StudyFolder(workspace, "trial").lock_if_free():
        assert "is running" in cli("study", "clean", "trial.yaml", "--yes").err
    assert cli("study", "clean", "trial.yaml", "--yes").code == 0
    assert trunk.has_weights and adapted.has_weights and len(list(workspace.runs.glob("*/checkpoint.*"))) == 1


def test_sync_deletes_no_weights(scripted, workspace, cli):
    scripted.dev = dropout
    results = scripted.run(search={DROPOUT: [0.2, 0.8]}, keep_weights="all")
    assert cli("study", "sync", "trial.yaml", "--set", "keep_weights=none").code == 0
    assert [trial.runs[0].folder.has_weights for trial in results.trials] == [True, True]


def test_clean_spares_the_best_finalist_until_a_grown_search_is_over(scripted, workspace, cli):
    scripted.dev, finalists = dropout, {"trials": 1, "seeds": [11]}
    [winner] = scripted.run(search={DROPOUT: [0.8]}, finalists=finalists).finalists
    path = write_study(workspace.root, search={DROPOUT: [0.8, 0.2]}, finalists=finalists)
    assert "nothing to delete" in cli("study", "clean", path, "--yes").out
    assert winner.runs[0].folder.has_weights


def test_clean_frees_a_trunk_that_has_left_unless_a_kept_model_rests_on_it(scripted, workspace, cli):
    def study(seed):
        return {"data": {"few_shot_types": ["CITY"]}, "model": {"trunk": {"seed": seed}}}

    gone, asked_for, current = (scripted.run(**study(seed)) for seed in (1, 2, 3))
    asked_for.best_run.folder.keep_file.touch()
    assert cli("study", "clean", "trial.yaml", "--yes").code == 0
    for results, is_kept in (gone, False), (asked_for, True), (current, True):
        assert results.best_run.folder.has_weights == results.needed[0].folder.has_weights == is_kept


def test_clean_spares_every_run_that_a_kept_model_rests_on(scripted, workspace, cli):
    first, second, kept = (scripted.run(seeds=[seed]).best_run.folder for seed in (1, 2, 3))
    for folder, trunk in (kept, second), (second, first):
        folder.write_record(folder.record.model_copy(update={"trunk": trunk.path.name}))
    assert cli("study", "clean", "trial.yaml", "--yes").code == 0
    assert first.has_weights and second.has_weights
