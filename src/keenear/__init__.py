"""Speech recognition that hears fine contrasts."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# onnxruntime reports usage to its maker unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from keenear.cli.tonal_models import open_transcriber
    from keenear.core.errors import KeenearError
    from keenear.core.manifest import read_manifest
    from keenear.screening.api import check, check_manifest, screen
    from keenear.screening.assistant import Report
    from keenear.screening.prompts import Prompt
    from keenear.screening.results import Result, Target
    from keenear.screening.screener import Screener
    from keenear.tonal.transcriber import Transcript

__all__ = [
    "KeenearError",
    "Prompt",
    "Report",
    "Result",
    "Screener",
    "Target",
    "Transcript",
    "check",
    "check_manifest",
    "open_transcriber",
    "read_manifest",
    "screen",
]

# Each name is imported on first use, so that a command loads only what it needs.
_MODULES = {
    "KeenearError": "core.errors",
    "read_manifest": "core.manifest",
    "Prompt": "screening.prompts",
    "Report": "screening.assistant",
    "Result": "screening.results",
    "Target": "screening.results",
    "Screener": "screening.screener",
    "check": "screening.api",
    "check_manifest": "screening.api",
    "screen": "screening.api",
    "Transcript": "tonal.transcriber",
    "open_transcriber": "cli.tonal_models",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'keenear' has no attribute {name!r}")
    return getattr(importlib.import_module(f"keenear.{_MODULES[name]}"), name)
