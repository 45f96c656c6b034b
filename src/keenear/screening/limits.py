"""How long a recording may be, and where the bundled model lies."""

from pathlib import Path

MAX_RECORDING_S = 60.0
MAX_SPEECH_S = 29.0  # With its margins, this fills Whisper's position table.
BUNDLED_MODEL = Path(__file__).parent / "model"
