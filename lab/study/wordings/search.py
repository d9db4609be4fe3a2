"""`lab questions search`: a search on each seed's and fold's support, and then its files."""

import json
import os
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from importlib.util import find_spec
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from lab.errors import LabError, suggest
from lab.files import write_text
from lab.progress import OnNote, Progress, part_of, silent
from lab.questions.material import read_phrases
from lab.questions.searched import SearchedFile, SupportWordings
from lab.registry import load_plugin, plugin_files
from lab.runs import train
from lab.runs.folder import check_needs
from lab.runs.plan import RunPlan
from lab.study.file import Study, read_study
from lab.study.planning import Planner
from lab.study.schema import BASE
from lab.study.space import probes
from lab.study.wordings.outcome import SearchOutcome
from lab.study.wordings.settings import SearchSettings
from lab.study.wordings.support import SupportSearch, TypeOutcome
from lab.study.wordings.variant import write_study, write_wordings
from lab.workspace import Workspace

_DEFAULTS = SearchSettings()


def search_wordings(
    study_file: Path | str,
    settings: SearchSettings = _DEFAULTS,
    overrides: Mapping[str, Any] | None = None,
    workers: int = 1,
    progress: Progress = silent,
    on_note: OnNote = warnings.warn,
) -> SearchOutcome:
    """Search the wording of each type that the study's base asks about. A missing trunk is trained first."""
    study, workspace = read_study(study_file, overrides), Workspace.find()
    plans = _plans(study)
    phrases = read_phrases(settings.phrases) if settings.phrases else {}
    types = plans[0].corpus.all_types
    if unknown := next((tag for tag in phrases if tag not in types), None):
        raise LabError(f"{settings.phrases}: the corpus has no type '{unknown}'. {suggest(unknown, types)}")
    folder = workspace.root / "searches" / (f"{study.name}-on-dev" if settings.use_dev else study.name)
    searches = [SupportSearch(plan, workspace.runs, settings, phrases, folder) for plan in plans]
    # A copy of a search is freed, with its texts and its trunk, as soon as it is done.
    unfinished = [search for search in searches if not replace(search).is_finished()]
    for trunk in {search.trunk.id: search.trunk for search in unfinished}.values():
        train(trunk.settings, workspace.runs, part_of(progress, 0, 1, "trunk"), on_note)
    for search in unfinished:
        check_needs(search.plan, workspace.runs)

    by_type = defaultdict(list)
    supports: dict[str, SupportWordings] = {}
    for plan, outcomes in zip(
        plans, _run_all(searches, min(workers, len(unfinished)), progress), strict=True
    ):
        found = SupportWordings(seed=plan.settings.seed, questions={})
        found = supports.setdefault(plan.corpus.digests["train"], found)  # folds with no shots share theirs
        for tag, outcome in outcomes.items():
            by_type[tag].append(outcome)
            found.questions[tag] = outcome.search.best.question
    wordings_file = folder / "wordings.yaml"
    write_wordings(
        wordings_file, SearchedFile(chosen_on="dev" if settings.use_dev else "support", supports=supports)
    )
    written_study = write_study(study, wordings_file, settings.use_dev, on_note)
    result = SearchOutcome(dict(sorted(by_type.items())), settings.use_dev, wordings_file, written_study)
    write_text(folder / "summary.json", json.dumps(result.summary(), ensure_ascii=False, indent=2))
    _log(result, settings, workspace, on_note)
    return result


def _plans(study: Study) -> list[RunPlan]:
    """At the first point of the study's search, one for each support. Without shots, the seeds share one."""
    planner, base = Planner(study), study.variants[BASE]
    distinct: dict[object, RunPlan] = {}
    for seed in study.seeds:
        for plan in planner.plans(base, probes(base.space)[0], seed):
            if not plan.settings.model.reads_questions or plan.trunk is None:
                raise LabError(
                    f"{study.file}: a search scores wordings on a trunk, so the base needs a model that "
                    "reads questions, with `model.trunk: true`."
                )
            has_own_support = plan.settings.data.shots is not None
            distinct.setdefault((plan.task.types, seed if has_own_support else None), plan)
    return list(distinct.values())


def _run_all(
    searches: Sequence[SupportSearch], workers: int, progress: Progress
) -> list[dict[str, TypeOutcome]]:
    count = len(searches)
    if workers <= 1:
        return [
            replace(search).run(
                part_of(progress, done / count, (done + 1) / count, f"seed {search.plan.settings.seed}")
            )
            for done, search in enumerate(searches)
        ]
    outcomes = []
    with ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (plugin_files(), workers)) as pool:
        try:
            for outcome in pool.map(SupportSearch.run, searches):
                outcomes.append(outcome)
                progress("searching", len(outcomes) / count)
        except BrokenProcessPool as error:
            raise LabError(
                "A worker was killed, perhaps for want of memory. Run the command again with fewer "
                "--workers, and it goes on where it stopped."
            ) from error
    return outcomes


def _start_worker(plugins: Sequence[Path], workers: int) -> None:
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // workers)))
    for plugin in plugins:
        load_plugin(plugin)


def _log(result: SearchOutcome, settings: SearchSettings, workspace: Workspace, on_note: OnNote) -> None:
    """A run for each seed: every candidate's score, and a table of their texts."""
    if find_spec("mlflow") is None:
        on_note(
            "MLflow is not installed, so nothing was logged. The same command logs the search where it is."
        )
        return
    from lab.study.tracking.searches import log_search

    folder = result.wordings_file.parent
    for outcomes in zip(*result.by_type.values(), strict=True):
        seed, curves, rows = outcomes[0].seed, {}, []
        for search in (outcome.search for outcome in outcomes):
            curves[f"{search.type}.first_heat"] = [candidate.heats[0] for candidate in search.candidates]
            accepted = ((candidate.score or 0) * candidate.is_accepted for candidate in search.candidates)
            curves[f"{search.type}.best"] = list(accumulate(accepted, max))
            rows += [
                {"type": search.type, **candidate.model_dump(exclude={"draft", "mistakes"})}
                for candidate in search.candidates
            ]
        table = folder / f"seed-{seed}.jsonl"
        write_text(table, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
        params = {"seed": str(seed), "candidates": str(settings.candidates), "use_dev": str(settings.use_dev)}
        files = [table, result.wordings_file, folder / "summary.json"]
        seconds = sum(outcome.search.seconds for outcome in outcomes)
        log_search(workspace, f"{folder.name} wordings", f"seed {seed}", params, curves, files, seconds)
