"""The line that installs an optional part of semalign, which is on no package index."""

import json
from importlib.metadata import distribution
from importlib.util import find_spec

from semalign.core.errors import InputError


def missing_extra(need: str, extra: str) -> InputError:
    pip = "python -m pip" if find_spec("pip") else "uv pip"
    # An installer records the clone or wheel that it was given (PEP 610).
    origin = json.loads(distribution("semalign").read_text("direct_url.json") or "{}")
    line = f'`{pip} install ".[{extra}]"` in a clone of semalign'
    if origin.get("url", "").startswith("file:"):
        editable = "-e " if origin.get("dir_info", {}).get("editable") else ""
        from urllib.request import url2pathname

        line = f'`{pip} install {editable}"{url2pathname(origin["url"][7:])}[{extra}]"`'
    return InputError(f"{need}, the extra semalign[{extra}]: run {line}")
