"""Which encoders an update uses: those that are named, else the index's own, else the default."""

import logging
from pathlib import Path
from typing import NamedTuple

from semalign.core.errors import InputError, NewerFormatError
from semalign.encoders.pretrained import pretrained_encoders
from semalign.index.encoders import Encoders, StoredEncoders
from semalign.index.header import Header
from semalign.index.stored_model import StoredModel

log = logging.getLogger(__name__)


class Choice(NamedTuple):
    """Encoders in an index's folder, and the trained model that they belong to, if there is one."""

    encoders: StoredEncoders
    model: StoredModel | None = None


def choose_encoders(
    folder: Path, last: Header | None, model_folder: Path | None, encoder_name: str | None
) -> Choice:
    """Copy the chosen encoders, or their whole model, into the index's folder."""
    if model_folder and encoder_name:
        raise InputError("give a model or an encoder, not both")
    own = _own_choice(folder, last)
    if model_folder:
        choice = _copied(StoredModel(model_folder), folder)
    elif own and own.model and not encoder_name:
        return _copied(own.model, folder)
    elif own and not own.model and (not encoder_name or _is_named(own.encoders, encoder_name)):
        return Choice(own.encoders.saved(folder))
    else:
        choice = Choice(Encoders(*pretrained_encoders(encoder_name)).saved(folder))
        if last and not encoder_name and not choice.encoders.made(last.fingerprints):
            raise InputError(
                f"the copy of the model in {folder} is damaged: name the model again, with "
                "`semalign index --model` or --encoder"
            )
    if own and own.encoders.folder.name != choice.encoders.folder.name:
        named = model_folder or encoder_name
        log.warning("the model has changed since %s was made: applying %s", folder, named)
    return choice


def _own_choice(folder: Path, last: Header | None) -> Choice | None:
    """What the index was made with, if its files are whole. With no header, its folder tells."""
    try:
        if last:
            encoders = Encoders.open(folder / last.encoders)
            model = StoredModel(folder / last.model) if last.model else None
            return Choice(encoders, model) if encoders.made(last.fingerprints) else None
        for copy in folder.glob("model-*"):
            return Choice(Encoders.open(copy), StoredModel(copy))
        for copy in folder.glob("encoders-*"):
            encoders = Encoders.open(copy)
            return Choice(encoders) if copy.name == encoders.name else None
    except NewerFormatError:
        raise
    except InputError:
        pass
    return None


def _copied(model: StoredModel, folder: Path) -> Choice:
    copy = model.copied(folder)
    return Choice(Encoders.open(copy.folder), copy)


def _is_named(encoders: Encoders, name: str) -> bool:
    """Whether a name on the hub, or a folder, means these encoders."""
    return encoders.needed("image").model in (name, str(Path(name).expanduser().resolve()))
