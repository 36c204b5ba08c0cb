"""The line that installs an optional part of semalign, which is on no package index."""

import json
from importlib.metadata import distribution
from importlib.util import find_spec

from semalign.core.errors import InputError


def missing_extra(need: str, extra: str) -> InputError:
    """An error that says what `need`s an extra, and how to add it to this very installation."""
    from urllib.request import url2pathname

    pip = "python -m pip" if find_spec("pip") else "uv pip"
    # An installer records the folder, wheel or repository that it was given (PEP 610).
    origin = json.loads(distribution("semalign").read_text("direct_url.json") or "{}")
    url = origin.get("url", "")
    if "vcs_info" in origin:
        vcs = origin["vcs_info"]
        command = f'`{pip} install "semalign[{extra}] @ {vcs["vcs"]}+{url}@{vcs["commit_id"]}"`'
    elif url.startswith("file:"):
        editable = "-e " if origin.get("dir_info", {}).get("editable") else ""
        path = url2pathname(url.removeprefix("file://"))
        command = f'`{pip} install {editable}"{path}[{extra}]"`'
    else:
        command = f'`{pip} install ".[{extra}]"` in a clone of semalign'
    return InputError(f"{need}, the extra semalign[{extra}]: run {command}")
