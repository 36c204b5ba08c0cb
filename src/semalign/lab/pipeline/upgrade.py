"""`semalign upgrade`: the installed release's code, in a project that an earlier one made."""

import re
import shutil
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.core.files import read_json, write_text
from semalign.lab import migrations
from semalign.lab.pipeline import paths, template
from semalign.lab.pipeline.params import override, read_yaml
from semalign.lab.pipeline.project import run_tool

PACKAGE_INIT = "src/semalign/__init__.py"
INTERRUPTED = (
    b'raise SystemExit("error: an upgrade was interrupted: run `semalign upgrade` again")\n'
)
"""The package's `__init__.py` while files change, so that nothing can run a mix of two releases."""


def upgrade_project(folder: Path) -> bool:
    """Replace the code and add new parameters, if the project needs that. Safe to run again."""
    recorded = _recorded_digests(folder)
    files = template.code_files()
    wanted = {name: template.code_digest(content) for name, content in files.items()}
    found = {name: _digest(folder / name) for name in recorded | wanted}
    was_interrupted = found[PACKAGE_INIT] == template.code_digest(INTERRUPTED)
    if recorded == wanted and all(found.values()) and not was_interrupted:
        return False
    _refuse_edits(found, recorded, wanted)
    params = _with_new_keys(folder / paths.PARAMS, migrations.earlier_defaults(recorded))

    template.write_bytes(folder / PACKAGE_INIT, INTERRUPTED)
    _remove_files(folder, recorded.keys() - wanted.keys())
    for name, content in files.items():
        if name != PACKAGE_INIT and found[name] != wanted[name]:
            template.write_bytes(folder / name, content)
    write_text(folder / paths.PARAMS, params)
    template.write_bookkeeping(folder, files)
    template.write_bytes(folder / PACKAGE_INIT, files[PACKAGE_INIT])

    if (folder / ".git").exists():  # A queued experiment gets only the files that Git knows.
        changed = [*found, paths.PARAMS.name, paths.LOCK.name, paths.RELEASE.name]
        run_tool(folder, "git", "update-index", "--add", "--remove", "--", *changed)
    return True


def _recorded_digests(folder: Path) -> dict[str, str]:
    """The digest of each file, as the project's release wrote it."""
    if not ((folder / paths.PARAMS).is_file() and (folder / "stages").is_dir()):
        raise InputError("run this in a project, as `semalign init` makes")
    if folder.resolve() == paths.TEMPLATE:
        raise InputError("this folder is the installed semalign itself: update it with git")
    file = folder / paths.RELEASE
    installed = version("semalign")
    match read_json(file if file.exists() else migrations.FIRST_RECORD):
        case {"version": str(made), "files": dict(files)} if all(map(_is_inside_project, files)):
            if _release_numbers(made) > _release_numbers(installed):
                raise InputError(f"the project has semalign {made}, but {installed} is installed")
            return files
    raise InputError(f"{file} is damaged: restore it with git")


def _refuse_edits(found: dict[str, str | None], old: dict[str, str], new: dict[str, str]) -> None:
    interrupted = template.code_digest(INTERRUPTED)
    edited = [
        name
        for name, digest in found.items()
        if digest not in (None, old.get(name), new.get(name), interrupted)
    ]
    if edited:
        raise InputError(
            f"nothing was changed, since you have edited {', '.join(edited)}. Move what you edited "
            "out of the project, upgrade, and then make your edits again in the new files"
        )


def _remove_files(project: Path, names: Iterable[str]) -> None:
    """Also remove the folders that this leaves empty, which Python would take for packages."""
    for name in names:
        (project / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-2]:
            folder = project / parent
            if folder.is_dir() and all(path.name == "__pycache__" for path in folder.iterdir()):
                shutil.rmtree(folder)


def _with_new_keys(path: Path, earlier_defaults: dict[str, Any]) -> str:
    """The text of the user's params.yaml, with the keys that it lacks."""
    defaults = template.editable_yaml(paths.TEMPLATE / paths.PARAMS)
    override(defaults, earlier_defaults)
    before = read_yaml(path)
    values = template.editable_yaml(path)
    for key, default in defaults.items():
        is_section = isinstance(default, dict)
        if key not in values or (is_section and not values[key]):
            values[key] = default
        elif is_section and isinstance(values[key], dict):
            # At the top, since the comment above the next section hangs on this one's last key.
            missing = [name for name in default if name not in values[key]]
            for place, name in enumerate(missing):
                values[key].insert(place, name, default[name])
    return path.read_bytes().decode() if values == before else template.yaml_text(values)


def _is_inside_project(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts


def _release_numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]


def _digest(path: Path) -> str | None:
    return template.code_digest(path.read_bytes()) if path.exists() else None
