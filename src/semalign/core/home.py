"""The user's own folders. `SEMALIGN_HOME` puts both under one."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """The folder for indexes and the user's edits."""
    return _private_folder("data", platformdirs.user_data_path("semalign"))


def cache_folder() -> Path:
    """The folder for what costs only time to make again."""
    return _private_folder("cache", platformdirs.user_cache_path("semalign"))


def _private_folder(name: str, usual: Path) -> Path:
    """Make the folder if need be, and close it to other accounts."""
    home = os.environ.get("SEMALIGN_HOME")
    folder = Path(home).absolute() / name if home else usual
    # A read-only folder can still be read, and whoever writes there names the failure.
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = folder.stat().st_mode
        if mode & 0o077:
            folder.chmod(mode & 0o700)
    return folder
