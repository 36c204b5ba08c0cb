"""ONNX Runtime, imported so that it sends nothing over the network."""

import os
from typing import Any


def import_onnxruntime() -> Any:
    """The `onnxruntime` module. Its official builds report their use to Microsoft by default."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime
