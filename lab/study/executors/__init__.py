"""Where a study's runs are trained: in this process, in local ones, or (in `lab.study.cluster`) on Dask."""
