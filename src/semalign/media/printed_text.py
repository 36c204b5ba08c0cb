"""The text in a picture, read by RapidOCR: PP-OCR's networks find lines, and then read each."""

import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semalign.core.onnx_runtime import import_onnxruntime

if TYPE_CHECKING:
    from PIL.Image import Image

READ_SIDE = 2000
"""The longer side at which a picture's small print can be read."""
DETECTION_SIDE = 1280
"""The longer side at which lines are looked for."""
LEAST_SIDE = 16
MAX_CHARACTERS = 20_000

MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}
"""The files in RapidOCR's wheel. Unless it is given their paths, it may download others."""

_LOADING = threading.Lock()


def printed_text(picture: "Image") -> str:
    """The lines of text in an upright RGB picture, from the top. Threads may call it at once."""
    if min(picture.size) < LEAST_SIDE:
        return ""
    with _LOADING:
        engine = _engine()
    lines = getattr(engine(picture), "txts", None) or ()
    return "\n".join(lines)[:MAX_CHARACTERS]


@cache
def _engine() -> Any:
    import_onnxruntime()
    import rapidocr

    folder = Path(rapidocr.__file__).with_name("models")
    paths = {f"{step}.model_path": str(folder / name) for step, name in MODELS.items()}
    settings = {
        "Global.log_level": "critical",
        "Global.max_side_len": READ_SIDE,
        # Its default enlarges the shorter side, which for a narrow strip takes gigabytes.
        "Det.limit_type": "max",
        "Det.limit_side_len": DETECTION_SIDE,
        # Lines are read one by one, and not padded to 320 pixels, which would double the time.
        "Rec.rec_batch_num": 1,
        "Rec.rec_img_shape": [3, 48, 64],
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    }
    return rapidocr.RapidOCR(params=paths | settings)
