"""The servers that a user may name, with their passwords kept apart from all that is printed or stored."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from lab.errors import LabError

_POSTGRESQL = "postgresql://USER@HOST:5432/DATABASE"
_MLFLOW = "http://HOST:5000"
_SECRET_OPTION = re.compile(r"pass(?!file)|pwd|secret|token|scram_", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    url: str  # with no login, so it is safe to show
    user: str = ""
    password: str = field(default="", repr=False)

    @staticmethod
    def of_postgresql(url: str) -> "Address":
        url = re.sub(r"^postgresql\+\w+:", "postgresql:", url)  # as SQLAlchemy and Optuna spell it
        return _parse(url, "database's", ("postgresql", "postgres"), _POSTGRESQL)

    def explain(self, error: BaseException) -> str:
        """A library's complaint, on one line and without the password."""
        text = " ".join(str(error).split())
        for secret in (self.password, quote(self.password, safe="")) if self.password else ():
            text = text.replace(secret, "***")
        return text[:300].rstrip(".")


@dataclass(frozen=True)
class Servers:
    tracking: Address | None = None  # an MLflow server, in place of the workspace's database

    @classmethod
    def parse(cls, *, tracking: str | None = None) -> "Servers":
        return cls(_parse(tracking, "tracking", ("http", "https"), _MLFLOW) if tracking else None)


NO_SERVERS = Servers()


def _parse(url: str, role: str, schemes: tuple[str, ...], example: str) -> Address:
    """An error never quotes the URL, where a password may be in any place."""
    problem = LabError(
        f"The {role} URL must look like {example}. In a password, write @ / ? # as %40 %2F %3F %23."
    )
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise problem from None
    if parts.scheme not in schemes or not parts.hostname or parts.fragment or "@" in parts.path + parts.query:
        raise problem
    options = dict(parse_qsl(parts.query.replace("+", "%2B")))
    password = options.pop("password", "") or unquote(parts.password or "")
    if options and parts.scheme.startswith("http"):  # MLflow can't use them, and would quote them
        raise problem
    if any(_SECRET_OPTION.search(name) for name in options):
        raise LabError(
            f"The {role} URL can hold no secret but the password, as USER:PASSWORD@ or ?password=. "
            "Put others, such as sslpassword, in a connection service file."
        )
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2], query=urlencode(options, quote_via=quote))
    return Address(bare.geturl(), unquote(parts.username or ""), password)
