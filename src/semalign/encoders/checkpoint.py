"""Finding and opening the files of a pretrained model."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.core.extras import missing_extra
from semalign.core.files import read_json

SAFETENSORS = "model.safetensors"
WEIGHTS = [name + end for name in (SAFETENSORS, "pytorch_model.bin") for end in ("", ".index.json")]
LARGE_FILE = 10**7

_is_installed = cache(find_spec)


@dataclass(frozen=True)
class Checkpoint:
    """An absolute folder, or a name on the Hugging Face hub with a commit.

    Attributes:
        stamp: For a folder, what changes when one of its files does.
    """

    name: str
    revision: str | None
    stamp: str = ""

    @staticmethod
    def find(model: str, revision: str | None) -> "Checkpoint":
        """Only a name without a commit makes this ask the hub."""
        if not (_is_installed("torch") and _is_installed("transformers")):
            raise missing_extra("a pretrained encoder needs PyTorch and transformers", "neural")
        folder = Path(model).expanduser()
        if folder.is_dir():
            return Checkpoint(str(folder.resolve()), None, _stamp(folder))
        is_commit = re.fullmatch("[0-9a-f]{40}", revision or "")
        return Checkpoint(model, revision if is_commit else _commit(model, revision))

    @property
    def space(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name

    def file(self, name: str) -> Path | None:
        """One of the model's files, downloaded if need be; None if the model has no such file."""
        if self.revision is None:
            return path if (path := Path(self.name, name)).is_file() else None
        with self.explained():
            return _hub_file(self.name, self.revision, name)

    def settings(self, name: str) -> Any:
        """The content of a JSON file of the model, or None if it has no such file."""
        path = self.file(name)
        return read_json(path) if path else None

    def config(self) -> dict[str, Any]:
        if not isinstance(config := self.settings("config.json"), dict):
            raise InputError(f"cannot load the model {self.name}: it has no config.json")
        return config

    def folder(self) -> Path:
        """A folder with the configuration and the weights, downloaded if need be."""
        self.config()
        weights = next(filter(None, map(self.file, WEIGHTS)), None)
        if weights is None:
            raise InputError(f"cannot load the model {self.name}: it has no {SAFETENSORS}")
        if weights.suffix == ".json":
            for shard in sorted(set(read_json(weights)["weight_map"].values())):
                self.file(shard)
        return weights.parent

    def load(self, loader: Any, **options: Any) -> Any:
        """Open with one of transformers' classes. Code that comes with a model is never run."""
        with self.explained():
            return loader.from_pretrained(
                self.name, revision=self.revision, trust_remote_code=False, **options
            )

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        # The hub's client, its HTTP library, safetensors and tokenizers share no narrower base.
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"cannot load the model {self.name}: check its name or folder, its revision and "
                f"the connection to the hub ({reason})"
            ) from error


def _stamp(folder: Path) -> str:
    files = sorted([*folder.glob("[!.]*"), *folder.glob("*/config.json")])
    stats = {file.relative_to(folder).as_posix(): file.stat() for file in files if file.is_file()}
    return repr({name: (stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()})


@cache
def _commit(model: str, revision: str | None) -> str:
    from huggingface_hub import hf_hub_download

    # The hub's cache keeps files in a folder named after their commit, and answers offline too.
    with Checkpoint(model, revision).explained():
        return Path(hf_hub_download(model, "config.json", revision=revision)).parent.name


def _hub_file(model: str, commit: str, name: str) -> Path | None:
    """Only the hub's word, now or remembered, makes a file missing: no answer is an error."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if cached := try_to_load_from_cache(model, name, revision=commit):
        return Path(cached) if isinstance(cached, str) else None
    try:
        plan = hf_hub_download(model, name, revision=commit, dry_run=True)
    except errors.RemoteEntryNotFoundError:
        return None
    if plan.file_size >= LARGE_FILE:
        place = Path(plan.local_path).parents[2]
        print(f"Downloading {plan.file_size / 1e6:,.0f} MB of {model} to {place}", file=sys.stderr)
    return Path(hf_hub_download(model, name, revision=commit))
