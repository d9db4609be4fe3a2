"""Bringing back what release 0.1 kept of a study in PostgreSQL. The database is only read."""

import json
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from lab.errors import LabError, import_extra, suggest
from lab.files import write_bytes
from lab.progress import silent
from lab.runs.folder import Epoch, RunBusy, RunFolder
from lab.study.file import Study
from lab.study.folder import StudyFolder
from lab.study.servers import Address
from lab.study.state import Trial
from lab.workspace import Workspace

if TYPE_CHECKING:
    from psycopg import Connection

_PROPOSALS = """
SELECT value_json FROM trial_system_attributes JOIN trials USING (trial_id) JOIN studies USING (study_id)
WHERE key = 'lab.trial' AND starts_with(study_name, %s) ORDER BY trial_id
"""
_FILES = """
SELECT path, data FROM lab_files_1 WHERE (study, run, version) = (%s, %s, %s)
ORDER BY path = 'run.json', path, part
"""


def import_study(study: Study, workspace: Workspace, url: str) -> int:
    """Fetch its runs, weights, proposals and pruning verdicts, and tell how many runs were fetched."""
    psycopg = import_extra("psycopg", "'mrc-lab[cluster]'", "PostgreSQL")
    address, folder = Address.of_postgresql(url), StudyFolder(workspace, study.name)
    login = {"user": address.user or None, "password": address.password or None}
    try:
        with folder.lock(silent), psycopg.connect(address.url, connect_timeout=30, **login) as database:
            database.read_only = True
            return _import(database, folder)
    except psycopg.errors.UndefinedTable:
        raise LabError(f"The database {address.url} holds no studies of the lab.") from None
    except psycopg.Error as error:
        raise LabError(f"Cannot read PostgreSQL at {address.url}: {address.explain(error)}.") from None


def _import(database: "Connection", folder: StudyFolder) -> int:
    names = [name for (name,) in database.execute("SELECT DISTINCT study FROM lab_runs_1")]
    if folder.name not in names:
        raise LabError(f"The database has no runs of a study '{folder.name}'. {suggest(folder.name, names)}")
    state, fetched = folder.read(), 0
    known = {(trial.variant, trial.id) for trial in state.proposals}
    for (text,) in database.execute(_PROPOSALS, [f"{folder.name}/"]):
        trial = Trial.model_validate_json(json.loads(text))
        if (trial.variant, trial.id) not in known:
            known.add((trial.variant, trial.id))
            state.proposals.append(trial)
    query = "SELECT run, version, failure, cut_history FROM lab_runs_1 WHERE study = %s"
    for name, version, failure, cut_history in database.execute(query, [folder.name]).fetchall():
        if not name.isalnum():
            raise LabError(f"The database has a run with a name that the lab never gives: {name}")
        run = RunFolder(folder.workspace.runs / name)
        if version and _fetch(database, [folder.name, name, version], run):
            fetched += 1
        if cut_history:
            state.pruned.setdefault(name, [Epoch(**epoch) for epoch in json.loads(cut_history)])
        if failure and not version:
            state.failures.setdefault(name, failure)
    state.study_digest = ""  # so that its trials are listed again, with these proposals
    folder.write(state)
    return fetched


def _fetch(database: "Connection", key: list[str], run: RunFolder) -> bool:
    """A run that the workspace has finished, or is training, stays as it is."""
    with suppress(RunBusy), run.lock():
        if run.record_file.exists():
            return False
        with run.replacing() as new, database.cursor("files", binary=True) as rows:
            rows.itersize = 4  # a part has up to 8 MB
            for path, parts in groupby(rows.execute(_FILES, key), key=itemgetter(0)):
                if not (new.path / path).resolve().is_relative_to(new.path.resolve()):
                    raise LabError(f"The database has a file outside the folder of run {key[1]}: {path}")
                write_bytes(new.path / path, map(itemgetter(1), parts))
        return run.record_file.exists()
    return False
