"""Which model an update of an index uses."""

import logging
from contextlib import suppress
from pathlib import Path

from semalign.core.errors import DamagedError, InputError, NewerFormatError
from semalign.index.destination import copy_model
from semalign.index.header import HEADER, Header
from semalign.index.index import read_header
from semalign.index.model import Model
from semalign.index.teaching import untaught_model


def model_for(folder: Path, model_folder: Path | None, encoder: str | None) -> Model:
    """The model that was asked for, or else the index's own, as a copy in the index's folder."""
    if model_folder and encoder:
        raise InputError("give a model or an encoder, not both")
    if (last := last_header(folder)) and "/" in last.model:
        raise InputError(f"the index in {folder} belongs to a project: run `dvc repro` there")
    own = own_model(folder)
    if model_folder:
        model = copy_model(Model(model_folder), folder)
    elif own and (not encoder or _is_made_of(own, encoder)):
        return copy_model(own, folder)
    else:
        model = untaught_model(encoder, folder)
        was_other = (
            last and last.fingerprints["image_encoder"] != model.fingerprints["image_encoder"]
        )
        if was_other and not encoder:
            raise InputError(
                f"the copy of the model in {folder} is damaged: name the model again, with "
                "`semalign index --model` or --encoder"
            )
    if own and own.fingerprints != model.fingerprints:
        logging.getLogger(__name__).warning(
            "the model has changed since %s was made: applying %s to every item",
            folder,
            model_folder or encoder,
        )
    return model


def own_model(folder: Path) -> Model | None:
    """The copy that an index was made with, if that is whole."""
    last = last_header(folder)
    for copy in [folder / last.model] if last else folder.glob("model-*"):
        try:
            return Model(copy)
        except NewerFormatError:
            raise
        except InputError:
            continue
    return None


def last_header(folder: Path) -> Header | None:
    with suppress(DamagedError):
        return read_header(folder) if (folder / HEADER).is_file() else None
    return None


def _is_made_of(model: Model, encoder: str) -> bool:
    if model.manifest.lesson is None:
        return False
    return model.encoder("image").model in (encoder, str(Path(encoder).expanduser().resolve()))
