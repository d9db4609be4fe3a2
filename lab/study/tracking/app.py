"""MLflow's own server, with a first page that makes each study's view the browser's default.

MLflow applies a view that a link names only once, so that Back or a reload would lose its columns.
"""

import json
import os
from pathlib import Path

from flask import Response, request
from jinja2.utils import htmlsafe_json_dumps
from mlflow import MlflowClient
from mlflow.server import app as flask_app
from mlflow.server.asgi import app as mlflow_app
from mlflow.server.constants import BACKEND_STORE_URI_ENV_VAR
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from lab.study.tracking.database import study_experiments
from lab.study.tracking.entries import VIEW_TAG

# The columns that a user chooses afterwards stay, until the study's view itself changes.
_SCRIPT = """<script>
localStorage.setItem("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", "true");  // it would cover the table
for (const [id, view] of Object.entries(VIEWS)) {
  const key = `MLflowLocalStorage-1.1-ExperimentPage-["${id}"]-ReactComponentState`;
  const text = JSON.stringify(view);
  if (localStorage.getItem(`lab-view-${id}`) !== text) {
    localStorage.setItem(key, text);
    localStorage.setItem(`lab-view-${id}`, text);
  }
}
</script>"""


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    """Without MLflow's assistant, which calls other servers and runs commands for a page with no login."""
    is_assistant = scope["type"] == "http" and "/mlflow/assistant/" in scope["path"]
    await (PlainTextResponse("", 404) if is_assistant else mlflow_app)(scope, receive, send)


@flask_app.before_request
def _first_page() -> Response | None:
    if request.path != "/":
        return None
    views = {
        experiment.experiment_id: json.loads(experiment.tags[VIEW_TAG])
        for experiment in study_experiments(MlflowClient(os.environ[BACKEND_STORE_URI_ENV_VAR]))
        if VIEW_TAG in experiment.tags
    }
    page = Path(flask_app.static_folder or "", "index.html").read_text(encoding="utf-8")
    script = _SCRIPT.replace("VIEWS", htmlsafe_json_dumps(views))
    return Response(page.replace("</head>", f"{script}</head>", 1), headers={"Cache-Control": "no-store"})
