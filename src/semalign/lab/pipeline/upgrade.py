"""`semalign upgrade`: the installed release's code, in a project that an earlier one made."""

import re
from importlib.metadata import version
from pathlib import Path

from semalign.core.errors import InputError
from semalign.core.files import read_json, write_text
from semalign.lab.pipeline import paths, template
from semalign.lab.pipeline.params import read_yaml
from semalign.lab.pipeline.project import run_tool

FIRST_RECORD = Path(__file__).with_name("first_release.json")
"""Stands for the record in projects of the first release, which kept none."""
GATE = "src/semalign/__init__.py"
CLOSED = b'raise SystemExit("error: an upgrade was interrupted: run `semalign upgrade` again")\n'
"""The gate's content while files change, so that nothing can run a mix of two releases."""


def upgrade_project(folder: Path) -> bool:
    """Replace the code and add new parameters, if the project needs that. Safe to run again."""
    old, new = _recorded(folder), template.code_files()
    found = {name: _digest(folder / name) for name in old | new}
    wanted = {name: template.digest(content) for name, content in new.items()}
    if old == wanted and found[GATE] != template.digest(CLOSED) and all(found.values()):
        return False
    _refuse_edits(found, old, wanted)
    params = _with_new_keys(folder / paths.PARAMS)
    template.write_bytes(folder / GATE, CLOSED)
    for name in found.keys() - {GATE}:
        if name not in new:
            (folder / name).unlink(missing_ok=True)
        elif found[name] != wanted[name]:
            template.write_bytes(folder / name, new[name])
    write_text(folder / paths.PARAMS, params)
    template.settle(folder, new)
    template.write_bytes(folder / GATE, new[GATE])
    if (folder / ".git").exists():  # A queued experiment gets only the files that Git knows.
        own = paths.PARAMS, paths.LOCK, template.RECORD
        run_tool(folder, "git", "update-index", "--add", "--remove", "--", *found, *own)
    return True


def _recorded(folder: Path) -> dict[str, str]:
    """The digest of each file, as the project's release wrote it."""
    if not ((folder / paths.PARAMS).is_file() and (folder / "stages").is_dir()):
        raise InputError("run this in a project, as `semalign init` makes")
    if folder.resolve() == paths.TEMPLATE:
        raise InputError("this folder is the installed semalign itself: update it with git")
    file = folder / template.RECORD
    record, installed = read_json(file if file.exists() else FIRST_RECORD), version("semalign")
    match record:
        case {"version": str(made), "files": dict(files)} if all(map(_is_code, files)):
            if _numbers(made) > _numbers(installed):
                raise InputError(f"the project has semalign {made}, but {installed} is installed")
            return files
    raise InputError(f"{file} is damaged: restore it with git")


def _refuse_edits(found: dict[str, str | None], old: dict[str, str], new: dict[str, str]) -> None:
    if edited := [
        name
        for name, digest in found.items()
        if digest not in (None, old.get(name), new.get(name), template.digest(CLOSED))
    ]:
        raise InputError(
            f"nothing was changed, since you have edited {', '.join(edited)}. Move what you edited "
            "out of the project, upgrade, and then make your edits again in the new files"
        )


def _with_new_keys(path: Path) -> str:
    """The user's params.yaml with the keys that it lacks."""
    before, values = read_yaml(path), template.editable_yaml(path)
    for key, default in template.editable_yaml(paths.TEMPLATE / paths.PARAMS).items():
        if key not in values or (isinstance(default, dict) and not values[key]):
            values[key] = default
        elif isinstance(default, dict) and isinstance(values[key], dict):
            # At the top, since the comment above the next section hangs on this one's last key.
            for place, name in enumerate([name for name in default if name not in values[key]]):
                values[key].insert(place, name, default[name])
    return path.read_bytes().decode() if values == before else template.yaml_text(values)


def _is_code(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]


def _digest(path: Path) -> str | None:
    return template.digest(path.read_bytes()) if path.exists() else None
