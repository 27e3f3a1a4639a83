"""Work out MLflow's tracking and registry URIs, and show them without their credentials."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from toksweep.errors import InputError

URI_VARIABLE = "MLFLOW_TRACKING_URI"
REGISTRY_VARIABLE = "MLFLOW_REGISTRY_URI"
STORE_NAME = "mlflow.db"

_SQLITE = "sqlite:///"
# Options follow the file's name and have the form `?key=value`. Any other `?` belongs to the
# path, and so does every `%`, because folders may hold these characters.
_SQLITE_URI = re.compile(r"(?s)sqlite(?:\+pysqlite)?:///(?P<path>.*?)(?P<options>\?\w+=[^/]*)?")
_USER_INFO = re.compile(r"(?<=://)\S*@")
_SECRET_PARAMETER = re.compile(
    r"(?i)([?&;][\w.-]*(?:pass|pwd|token|secret|key|sig)[\w.-]*=)[^&\s]*"
)


def tracking_uri(configured: str | None, out: Path) -> str:
    """The URI that a sweep is logged to. An unusable URI is refused here, before any training."""
    uri = configured or _from_environment(URI_VARIABLE) or sqlite_uri(out / STORE_NAME)
    if obstacle := why_unusable(uri):
        raise InputError(
            f"{'tracking.uri' if configured else URI_VARIABLE} is {redacted(uri)}, but {obstacle}. "
            "Set tracking.uri to sqlite:///path/to/mlflow.db or to an MLflow server's http:// "
            "address, or pass --set tracking.enabled=false."
        )
    return uri


def registry_uri(tracking: str) -> str:
    return _from_environment(REGISTRY_VARIABLE) or tracking


def job_environment(tracking: str) -> dict[str, str]:
    """The environment variables that give a job the tracking and registry URIs.

    Their paths are absolute, since the job runs in another folder. The values may hold passwords.
    """
    return {URI_VARIABLE: tracking, REGISTRY_VARIABLE: _from_environment(REGISTRY_VARIABLE)}


def destination(tracking: str) -> str:
    """A string that identifies where a sweep is logged, and holds no credentials."""
    return f"{redacted(tracking)} {redacted(registry_uri(tracking))}"


def why_unusable(uri: str) -> str | None:
    """Why toksweep cannot write to this tracking store or registry, if the URI alone shows it."""
    scheme = uri.partition(":")[0].lower()
    if scheme in ("databricks", "databricks-uc", "uc"):
        return "toksweep does not support Databricks or Unity Catalog"
    if scheme == "arn":
        return "toksweep does not support SageMaker's tracking servers"
    if scheme == "file" or "://" not in uri:
        return "MLflow no longer writes to a folder"
    if scheme.partition("+")[0] == "sqlite" and not sqlite_file(uri):
        return "it is not the plain path of an SQLite file"
    return None


def sqlite_uri(file: Path, options: str = "") -> str:
    return f"{_SQLITE}{file}{options}"


def sqlite_file(uri: str) -> Path | None:
    path = match["path"] if (match := _SQLITE_URI.fullmatch(uri)) else ""
    return None if path in ("", ":memory:") or path.startswith("file:") else Path(path)


def sqlite_options(uri: str) -> str:
    """The end of an SQLite URI that is meant for the driver, such as `?timeout=30`."""
    return (match["options"] or "") if (match := _SQLITE_URI.fullmatch(uri)) else ""


def anchored_uri(uri: str, folder: Path) -> str:
    """The URI, with a relative SQLite path resolved against `folder`."""
    file = sqlite_file(uri)
    return sqlite_uri(folder / file, sqlite_options(uri)) if file else uri


def redacted(text: str, uri: str = "") -> str:
    """Remove the credentials from every URI in `text`, and mask the password of `uri` anywhere."""
    if text.startswith(_SQLITE):
        return text
    if (user_info := _USER_INFO.search(uri)) and (password := user_info[0][:-1].partition(":")[2]):
        for form in (password, unquote(password), quote(password, safe="")):
            text = text.replace(form, "***")
    return _SECRET_PARAMETER.sub(r"\1***", _USER_INFO.sub("", text))


def _from_environment(variable: str) -> str:
    return anchored_uri(os.environ.get(variable, ""), Path.cwd())
