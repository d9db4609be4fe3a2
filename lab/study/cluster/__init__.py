"""Training a study's runs on Dask's workers, which see the same workspace under the same path."""

from lab.errors import LabError, import_extra
from lab.study.executors import Executor
from lab.workspace import Workspace


def open_executor(workspace: Workspace, scheduler: str | None = None, slurm: int | None = None) -> Executor:
    """On a scheduler that is already running, or on `slurm` workers that last as long as the executor."""
    if (scheduler is None) == (slurm is None):
        raise LabError("Give either --scheduler ADDRESS or --slurm N.")
    import_extra("distributed", "'mrc-lab[cluster]'", "A cluster")
    if scheduler is not None:
        from lab.study.cluster.executor import DaskExecutor, connect

        return DaskExecutor(connect(scheduler))
    import_extra("dask_jobqueue", "'mrc-lab[cluster]'", "Slurm")
    from lab.study.cluster.slurm import SlurmExecutor

    return SlurmExecutor(workspace, slurm or 0)
