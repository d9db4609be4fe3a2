"""The only package that imports MLflow: an index of the run folders, and the UI that shows it."""

from lab.study.tracking.link import Tracking, publish_report

__all__ = ["Tracking", "publish_report"]
