"""Which distinct trials a study has, given its file, its data and what TPE has proposed."""

from collections.abc import Iterable, Iterator
from itertools import islice

from lab.errors import LabError
from lab.runs.plan import RunPlan
from lab.study.planning import Planner, lacks_inputs, stamp_of
from lab.study.space import Variant, cells, contains
from lab.study.state import StudyState, Trial


def refresh_trials(planner: Planner, state: StudyState, check_data: bool = True) -> None:
    """List the trials again, unless the state's list is sure to hold or is the best that can be had."""
    study = planner.study
    if not state.lists(study) or (
        # Runs are named by the content of their data and encoder. Without those, the last list must serve.
        check_data and state.inputs_stamp != stamp_of(planner.inputs) and not lacks_inputs(study)
    ):
        list_trials(planner, state)


def list_trials(planner: Planner, state: StudyState) -> None:
    """List in the state each grid's cells and the proposals that still hold. Variants may share a trial."""
    study = planner.study
    state.inputs_stamp = stamp_of(planner.inputs)
    trials: list[Trial] = []
    for variant in study.variants.values():
        if study.samples(variant):
            trials += _proposed_trials(planner, variant, state.proposals)
        else:
            trials += _grid_trials(planner, variant)
    # An unchanged list keeps its counts, since TPE may have found a space used up.
    if (state.study_digest, state.trials) != (study.digest, trials):
        state.study_digest, state.trials, state.finalists = study.digest, trials, []
        state.unproposed = {
            name: _left_to_propose(planner, variant, trials) for name, variant in study.variants.items()
        }
    state.fixed = {name: dict(variant.fixed) for name, variant in study.variants.items()}
    state.needs = needs_of(plan for trial in trials for plan in planner.plans_of(trial))


def needs_of(plans: Iterable[RunPlan]) -> dict[str, str]:
    """The role of every run that these need first, directly or not, by its id."""
    return {
        need.plan.id: role
        for plan in plans
        for needing in (*plan.needs, plan)
        for role, need in needing.needed.items()
    }


def finalist_of(planner: Planner, trial: Trial, state: StudyState) -> Trial:
    """The same setting on the fresh seeds."""
    assert planner.study.finalists is not None
    seeds = planner.study.finalists.seeds
    for known in state.finalists:
        if (known.variant, known.values, list(known.runs)) == (trial.variant, trial.values, seeds):
            return known
    fresh = planner.trial_at(planner.study.variants[trial.variant], trial.values, seeds)
    return fresh.model_copy(update={"ignores": trial.ignores, "is_finalist": True})


def _grid_trials(planner: Planner, variant: Variant) -> Iterator[Trial]:
    equal_cells: dict[str, list[Trial]] = {}
    for values in cells(variant.space) or ():
        trial = planner.trial_at(variant, values)
        equal_cells.setdefault(trial.id, []).append(trial)
    for first, *others in equal_cells.values():
        points = [first.values, *(other.values for other in others)]
        first.ignores = [
            path
            for path, axis in variant.space.items()
            if isinstance(axis, list)
            and axis[1:]
            and all(first.values | {path: choice} in points for choice in axis)
        ]
        yield first


def _proposed_trials(planner: Planner, variant: Variant, proposals: list[Trial]) -> Iterator[Trial]:
    study = planner.study
    # Or a fault in the data would pass for a space of impossible combinations.
    for values in study.points_to_check(variant):
        planner.plans(variant, values, study.seeds[0])
    points = (proposal.values for proposal in proposals if _still_holds(planner, proposal, variant))
    return islice(_distinct(planner.possible_trials(variant, points)), study.sampler.trials)


def _still_holds(planner: Planner, proposal: Trial, variant: Variant) -> bool:
    """Other settings or data give other runs, and what TPE learnt from the old ones says nothing of them."""
    if proposal.variant != variant.name or not contains(variant.space, proposal.values):
        return False
    seed, runs = next(iter(proposal.runs.items()))
    try:
        return [plan.id for plan in planner.plans(variant, proposal.values, seed)] == runs
    except LabError:
        return False


def _left_to_propose(planner: Planner, variant: Variant, trials: list[Trial]) -> int:
    """What is left of TPE's budget, or of the space if that is smaller."""
    if not planner.study.samples(variant):
        return 0
    budget = planner.study.sampler.trials or 0
    known = sum(trial.variant == variant.name for trial in trials)
    if known < budget and (points := cells(variant.space)):
        budget = len(list(islice(_distinct(planner.possible_trials(variant, points)), budget)))
    return budget - known


def _distinct(trials: Iterable[Trial]) -> Iterator[Trial]:
    seen = set()
    for trial in trials:
        if trial.id not in seen:
            seen.add(trial.id)
            yield trial
