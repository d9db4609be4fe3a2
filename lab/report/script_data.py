"""Data for a page's script."""

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup


def script_data(data: object) -> Markup:
    """Compact JSON in which no text can end the script. A file's name may hold lone surrogates."""
    text = htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"))
    return Markup(text.encode(errors="backslashreplace").decode())
