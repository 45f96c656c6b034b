"""The `keenear` program: finds the command, and turns failures into one sentence."""

import importlib
import io
import os
import pkgutil
import sys
from typing import TYPE_CHECKING, NoReturn

from keenear.cli import commands
from keenear.core.errors import KeenearError

if TYPE_CHECKING:
    import typer

TRAINING_PACKAGES = {"torch", "transformers", "accelerate", "peft", "onnx", "onnxscript"}
_TABLES = (".tsv", ".csv", ".txt", ".xlsx")
_INTERRUPTED = 130  # The status that typer and shells give to Ctrl-C.


def build_app(wanted: str | None = None) -> "typer.Typer":
    """Register the wanted command alone, so that it starts fast, or all of them for the help."""
    import typer  # Here, `main` already answers Ctrl-C.

    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        callback=_about,
    )
    modules = {m.name.rstrip("_"): m.name for m in pkgutil.iter_modules(commands.__path__)}
    for name in [wanted] if wanted in modules else modules:
        app.command(name)(importlib.import_module(f"{commands.__name__}.{modules[name]}").command)
    return app


def _about() -> None:
    """Speech recognition that hears fine contrasts."""


def main() -> None:
    # A redirected stream on Windows would otherwise have no letters for phones.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:]
    try:
        build_app(arguments[0] if arguments else None)(_repeat_options(arguments), "keenear")
    except KeenearError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in TRAINING_PACKAGES:
            raise
        _fail('This needs the train extra: run pip install ".[train]" in the keenear folder.')
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}.")
    except (SystemExit, KeyboardInterrupt, ImportError) as stop:
        # A compiled module that is interrupted while it loads raises ImportError.
        pressed = any(isinstance(error, KeyboardInterrupt) for error in (stop, stop.__cause__))
        if pressed or getattr(stop, "code", None) == _INTERRUPTED:
            _fail("Stopped by Ctrl-C before the work was finished.", _INTERRUPTED)
        raise


def _repeat_options(arguments: list[str]) -> list[str]:
    """Read `--manifest a b` as `--manifest a --manifest b`, so that a shell's `*.tsv` works."""
    repeated: list[str] = []
    for argument in arguments:
        is_list = repeated[-2:-1] == ["--manifest"] and argument.lower().endswith(_TABLES)
        repeated += ["--manifest", argument] if is_list else [argument]
    return repeated


def _fail(message: str, status: int = 1) -> NoReturn:
    print(f"keenear: {message}", file=sys.stderr)
    raise SystemExit(status)
