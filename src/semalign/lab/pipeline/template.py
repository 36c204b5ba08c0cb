"""The files that make a folder a project, and the record of how a release left them."""

import hashlib
from importlib.metadata import version
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from semalign.core.files import replacing, write_json, write_text
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import read_yaml
from semalign.lab.pipeline.runner import read_stages

RECORD = ".semalign-release.json"
NOT_RUN = "not run yet"
IGNORED = {
    ".gitignore": ["/data/", "/dvc_plots/", "/report/", "/.venv/", "__pycache__/"],
    ".dvcignore": ["__pycache__", ".DS_Store", "Thumbs.db", "~$*"],
}


def code_files() -> dict[str, bytes]:
    """The installed release's code, by its place in a project."""
    folders = {"src/semalign": paths.PACKAGE}
    folders |= {name: paths.TEMPLATE / name for name in ("stages", "plots/templates")}
    return {"dvc.yaml": (paths.TEMPLATE / "dvc.yaml").read_bytes()} | {
        f"{place}/{name.as_posix()}": file.read_bytes()
        for place, folder in folders.items()
        for file in sorted(folder.rglob("[!.]*"))
        if file.is_file()
        and {"__pycache__", "_template"}.isdisjoint((name := file.relative_to(folder)).parts)
    }


def digest(content: bytes) -> str:
    """Git may change the ends of lines, which is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def settle(folder: Path, files: dict[str, bytes]) -> None:
    """Write what goes with these code files: what to ignore, a blank lock, and their record."""
    for name, lines in IGNORED.items():
        add_lines(folder / name, lines)
    _write_blank_lock(folder)
    digests = {name: digest(content) for name, content in files.items()}
    write_json(folder / RECORD, {"version": version("semalign"), "files": digests})


def _write_blank_lock(folder: Path) -> None:
    """An experiment warns of each output that dvc.lock lacks. One that is not cached is fine."""
    stages = {
        stage.name: {
            "cmd": NOT_RUN,
            "outs": [{"path": out, "hash": "md5", "md5": "f" * 32} for out in stage.outs],
        }
        for stage in read_stages(read_yaml(folder / paths.PARAMS))
    }
    write_text(folder / paths.LOCK, yaml_text({"schema": "2.0", "stages": stages}))


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def add_lines(path: Path, lines: list[str]) -> None:
    """Append those lines that the file lacks."""
    present = path.read_bytes() if path.exists() else b""
    if missing := [line.encode() for line in lines if line.encode() not in present.splitlines()]:
        with path.open("ab") as file:
            file.write(b"\n" * bool(present) + b"\n".join(missing) + b"\n")


def editable_yaml(path: Path) -> Any:
    """A file's values, which `yaml_text` writes again with their comments and quotes."""
    return _round_trip().load(path.read_bytes())


def yaml_text(values: Any) -> str:
    _round_trip().dump(values, text := StringIO())
    return text.getvalue()


def _round_trip() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml
