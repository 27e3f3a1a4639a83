"""Tracking URIs: which one applies, and how to show one without its credentials."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from toksweep.errors import InputError

URI_VARIABLE = "MLFLOW_TRACKING_URI"
_SQLITE = "sqlite:///"
_USER_INFO = re.compile(r"(?<=://)\S*@")
_SECRET_PARAMETER = re.compile(
    r"(?i)([?&;][\w.-]*(?:pass|pwd|token|secret|key|sig)[\w.-]*=)[^&\s]*"
)


def tracking_uri(configured: str | None, out: Path) -> str:
    uri = configured or anchored_uri(os.environ.get(URI_VARIABLE, ""), Path.cwd())
    if not uri:
        return _SQLITE + str(out / "mlflow.db")
    if uri.startswith("file:") or ("://" not in uri and uri != "databricks"):
        raise InputError(
            f"tracking.uri: MLflow no longer writes to a folder such as {redacted(uri)}. "
            "Use sqlite:///path/to/mlflow.db, or a server's http:// address."
        )
    return uri


def sqlite_file(uri: str) -> Path | None:
    return Path(uri.removeprefix(_SQLITE)) if uri.startswith(_SQLITE) else None


def anchored_uri(uri: str, folder: Path) -> str:
    file = sqlite_file(uri)
    return _SQLITE + str(folder / file) if file else uri


def redacted(text: str, uri: str = "") -> str:
    """The text without credentials: those of any URI in it, and the password of `uri` anywhere."""
    if text.startswith(_SQLITE):
        return text
    if (user_info := _USER_INFO.search(uri)) and (password := user_info[0][:-1].partition(":")[2]):
        for form in (password, unquote(password), quote(password, safe="")):
            text = text.replace(form, "***")
    return _SECRET_PARAMETER.sub(r"\1***", _USER_INFO.sub("", text))
