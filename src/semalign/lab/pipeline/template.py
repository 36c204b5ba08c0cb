"""The files that make a folder a project, and the record of how a release left them."""

import hashlib
from importlib.metadata import version
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from semalign.core.files import read_json, replacing, write_json, write_text
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import read_yaml
from semalign.lab.pipeline.runner import read_stages

NOT_RUN = "not run yet"
"""The command of every stage in a new dvc.lock."""
IGNORED = {
    ".gitignore": ["/data/", "/dvc_plots/", "/report/", "/.venv/", "__pycache__/"],
    ".dvcignore": ["__pycache__", ".DS_Store", "Thumbs.db", "~$*"],
}


def code_files() -> dict[str, bytes]:
    """The installed release's code, by its place in a project."""
    folders = {
        "src/semalign": paths.PACKAGE,
        "stages": paths.TEMPLATE / "stages",
        "plots/templates": paths.TEMPLATE / "plots/templates",
    }
    files = {"dvc.yaml": (paths.TEMPLATE / "dvc.yaml").read_bytes()}
    for place, folder in folders.items():
        for file in sorted(folder.rglob("[!.]*")):
            name = file.relative_to(folder)
            if file.is_file() and {"__pycache__", "_template"}.isdisjoint(name.parts):
                files[f"{place}/{name.as_posix()}"] = file.read_bytes()
    return files


def running_version() -> str:
    """The version of this code. A project's own copy may differ from the installed one."""
    record = paths.TEMPLATE / paths.RELEASE
    return read_json(record)["version"] if record.exists() else version("semalign")


def code_digest(content: bytes) -> str:
    """A digest that ignores the ends of lines, which Git may change."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def write_bookkeeping(folder: Path, files: dict[str, bytes]) -> None:
    """Write what goes with these code files: what to ignore, a blank lock, and their record."""
    for name, lines in IGNORED.items():
        add_lines(folder / name, lines)
    _write_blank_lock(folder)
    digests = {name: code_digest(content) for name, content in files.items()}
    write_json(folder / paths.RELEASE, {"version": version("semalign"), "files": digests})


def _write_blank_lock(folder: Path) -> None:
    """List every output with a dummy digest, since `dvc exp run` warns of each that is unlisted."""
    stages = {
        stage.name: {
            "cmd": NOT_RUN,
            "outs": [{"path": out, "hash": "md5", "md5": "f" * 32} for out in stage.outs],
        }
        for stage in read_stages(read_yaml(folder / paths.PARAMS))
    }
    write_text(folder / paths.LOCK, yaml_text({"schema": "2.0", "stages": stages}))


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file atomically."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def add_lines(path: Path, lines: list[str]) -> None:
    """Append those lines that the file lacks."""
    present = path.read_bytes() if path.exists() else b""
    missing = [line.encode() for line in lines if line.encode() not in present.splitlines()]
    if missing:
        with path.open("ab") as file:
            file.write((b"\n" if present else b"") + b"\n".join(missing) + b"\n")


def editable_yaml(path: Path) -> Any:
    """A file's values, which `yaml_text` writes again with their comments and quotes."""
    return _round_trip().load(path.read_bytes())


def yaml_text(values: Any) -> str:
    """The YAML for some values."""
    text = StringIO()
    _round_trip().dump(values, text)
    return text.getvalue()


def _round_trip() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml
