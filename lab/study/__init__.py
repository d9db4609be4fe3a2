"""Studies: many runs from one file, searched with Optuna and indexed in MLflow.

`file.read_study` reads one, `runner.run_study` is the loop that trains what is missing, and
`results.read_results` tells where it stands. Only the runner needs torch, Optuna and MLflow.
"""
