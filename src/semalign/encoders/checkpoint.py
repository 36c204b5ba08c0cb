"""The files of a pretrained model: in a folder, or downloaded once from the Hugging Face hub."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.core.files import flush_to_disk, read_json

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
PINNED_COMMITS = {
    DEFAULT_MODEL: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
}
"""The commit that a model's name means when no revision is given."""

SAFETENSORS = "model.safetensors"
WEIGHT_FILES = (
    SAFETENSORS,
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
SUPPORT_FILES = (
    "config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "tokenizer_config.json",
    "tokenizer.json",
    "tokenizer.model",
    "spiece.model",
    "spm.model",
    "sentencepiece.bpe.model",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "special_tokens_map.json",
    "added_tokens.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
"""What a model may need besides its weights."""

LARGE_FILE_BYTES = 50_000_000


@dataclass(frozen=True)
class Checkpoint:
    """One version of a model.

    Attributes:
        name: An absolute folder, or a name on the hub.
        revision: The commit, for a model on the hub.
        stamp: For a folder, the sizes and times of its files.
    """

    name: str
    revision: str | None
    stamp: str = ""

    @staticmethod
    def find(model: str, revision: str | None) -> "Checkpoint":
        """The version that a name means now. Only a branch or a tag makes this ask the hub."""
        folder = Path(model).expanduser()
        if folder.is_dir():
            return Checkpoint(str(folder.resolve()), None, _folder_stamp(folder))
        revision = revision or PINNED_COMMITS.get(model)
        if revision is None or not re.fullmatch("[0-9a-f]{40}", revision):
            revision = _commit_of(model, revision)
        return Checkpoint(model, revision)

    @property
    def space(self) -> str:
        """The name of the space that the model's vectors lie in."""
        return f"{self.name}@{self.revision}" if self.revision else self.name

    def file(self, name: str) -> Path | None:
        """One of the model's files, downloaded if need be. None if the model has no such file."""
        if self.revision is None:
            path = Path(self.name, name)
            return path if path.is_file() else None
        from huggingface_hub import try_to_load_from_cache

        with self.explaining_errors():
            # The hub's cache also remembers that a file does not exist.
            cached = try_to_load_from_cache(self.name, name, revision=self.revision)
            if cached is None:
                return self._download(name)
        return Path(cached) if isinstance(cached, str) else None

    def settings(self, name: str) -> Any:
        """The content of one of the model's JSON files, or None if it has no such file."""
        path = self.file(name)
        return read_json(path) if path else None

    def config(self) -> dict[str, Any]:
        """The content of `config.json`, which every model has."""
        config = self.settings("config.json")
        if not isinstance(config, dict):
            raise InputError(f"cannot load the model {self.name}: it has no config.json")
        return config

    def weights(self) -> Path:
        """The file that holds the weights, or lists their shards. All are downloaded if need be."""
        for name in WEIGHT_FILES:
            path = self.file(name)
            if path is None:
                continue
            if path.suffix == ".json":
                for shard in sorted(set(read_json(path)["weight_map"].values())):
                    self.file(shard)
            return path
        raise InputError(f"cannot load the model {self.name}: it has no {SAFETENSORS}")

    def fetch_support_files(self) -> None:
        """Download the tokenizer and all settings."""
        for name in SUPPORT_FILES:
            self.file(name)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn any failure to fetch or open the model into an `InputError`."""
        try:
            yield
        except InputError:
            raise
        # The hub's client, its HTTP library and the tokenizers share no narrower base.
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"cannot load the model {self.name}: check its name or folder, its revision and "
                f"the connection to the hub, then run again ({reason})"
            ) from error

    def _download(self, name: str) -> Path | None:
        from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

        url = hf_hub_url(self.name, name, revision=self.revision)
        try:
            remote = get_hf_file_metadata(url)
        except errors.HfHubHTTPError as error:
            if error.response.status_code != HTTPStatus.NOT_FOUND or name == "config.json":
                raise
            # A mirror's plain 404 may mean that it lacks the weights for now.
            if name in SUPPORT_FILES or isinstance(error, errors.RemoteEntryNotFoundError):
                self._cache_path(".no_exist", name).touch()
            return None
        if name in WEIGHT_FILES:
            # Weights come last, so that a model whose weights are here needs no network.
            self.fetch_support_files()
        if (remote.size or 0) < LARGE_FILE_BYTES:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        return self._download_resumably(name, url, remote)

    def _download_resumably(self, name: str, url: str, remote: Any) -> Path:
        """Fetch a file into the hub's cache. Its own client would start anew on each run."""
        from filelock import FileLock
        from huggingface_hub.file_download import http_get
        from huggingface_hub.utils import build_hf_headers

        target = self._cache_path("snapshots", name)
        partial = self._cache_path(".partial", name)
        with FileLock(partial.with_suffix(".lock")):
            if target.exists():  # Another process fetched it meanwhile.
                return target
            with partial.open("ab") as file:
                done = file.tell()
                place = target.parents[2]
                message = f"Downloading {remote.size / 1e6:,.0f} MB of {self.name} to {place}"
                if done:
                    message += f", resuming after {done / 1e6:,.0f} MB"
                print(message, file=sys.stderr)
                http_get(
                    url,
                    file,
                    resume_size=done,
                    expected_size=remote.size,
                    headers=build_hf_headers(),
                    displayed_filename=name,
                )
            # The hub's tag of a large file is its SHA-256.
            if len(remote.etag or "") == 64 and file_digest(partial) != remote.etag:
                partial.unlink()
                raise InputError(f"{name} of the model {self.name} arrived damaged: run again")
            flush_to_disk(partial)
            return partial.replace(target)

    def _cache_path(self, section: str, name: str) -> Path:
        """A file's place in the hub's cache, as its documentation lays that out."""
        from huggingface_hub import constants

        model_folder = "--".join(["models", *self.name.split("/")])
        path = Path(constants.HF_HUB_CACHE, model_folder, section, str(self.revision), name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _folder_stamp(folder: Path) -> str:
    stamps = {}
    for file in sorted([*folder.glob("[!.]*"), *folder.glob("*/config.json")]):
        if file.is_file():
            status = file.stat()
            stamps[file.relative_to(folder).as_posix()] = (status.st_size, status.st_mtime_ns)
    return repr(stamps)


@cache
def _commit_of(model: str, revision: str | None) -> str:
    from huggingface_hub import hf_hub_download

    # The hub's cache keeps files in a folder named after their commit, and answers offline too.
    with Checkpoint(model, revision).explaining_errors():
        return Path(hf_hub_download(model, "config.json", revision=revision)).parent.name
