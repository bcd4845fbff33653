"""The entry point of `corrfd`. It runs a command, and turns any error into one line and an exit status."""

import logging
import os
import sys
import warnings
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import NoReturn

import click

from corrfd.cli.portability import expand_wildcards, is_closed_pipe
from corrfd.cli.status import CLOSED_PIPE, FAILED, INCOMPLETE, INTERRUPTED, say
from corrfd.errors import CorrfdError

# The module of each command. The command's function has the same name as the module.
_MODULES = {name: name for name in ("window", "detect", "track", "cameras", "train")} | {"eval": "evaluate"}
_INFORMATION_OPTIONS = {"-h", "--help", "--version"}


class _LazyGroup(click.Group):
    """Imports a command only when it is needed, and opens the window if no command is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        module = _MODULES.get(name)
        return getattr(import_module(f"corrfd.cli.{module}"), module) if module else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*_MODULES, *_INFORMATION_OPTIONS):
            similar = get_close_matches(args[0], _MODULES, 1, 0.75) if args else []
            if similar and not os.path.exists(args[0]):
                ctx.fail(f"No such command or file '{args[0]}'. Did you mean '{similar[0]}'?")
            args = ["window", *args]
        return super().parse_args(ctx, args)


@click.group(
    cls=_LazyGroup,
    subcommand_metavar="[SOURCE] | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100},
)
@click.version_option(package_name="corrfd", message="corrfd %(version)s")
def program() -> None:
    """Find and track faces with correlation filters.

    Without a command, corrfd opens its window. A SOURCE is `demo`, a camera's number, a video, an image,
    a folder of frames, a URL, or - for standard input.
    """


class _WarningPrinter(logging.Handler):
    """Prints the library's warnings, and notes whether any was about damaged input."""

    saw_damage = False

    def emit(self, record: logging.LogRecord) -> None:
        self.saw_damage |= hasattr(record, "damage")
        say(record.getMessage())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line on these arguments, or else on the process's own, and exit with its status."""
    log, printer = logging.getLogger("corrfd"), _WarningPrinter(logging.WARNING)
    log.addHandler(printer)
    try:
        _run(expand_wildcards(sys.argv[1:] if arguments is None else arguments))
        status = INCOMPLETE if printer.saw_damage else 0
    except click.exceptions.Exit as request:  # the command chose its status itself
        status = request.exit_code
    except click.ClickException as error:
        say(_usage_message(error))
        status = error.exit_code
    except (KeyboardInterrupt, click.Abort):
        status = INTERRUPTED
    except (CorrfdError, OSError, MemoryError) as error:
        _flush_or_discard_output()
        status = CLOSED_PIPE if is_closed_pipe(error) else FAILED
        if status == FAILED:
            say("there is not enough memory" if isinstance(error, MemoryError) else str(error))
    finally:
        log.removeHandler(printer)
    sys.exit(status)


def _run(arguments: list[str]) -> None:
    """Set up the process, which the library never does for itself, and run the command."""
    warnings.filterwarnings("ignore", module="PIL")  # about odd metadata, and sizes that corrfd checks itself
    if arguments[:1] != ["train"]:  # the engine's matrices are small, and the other cores are busy
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if _INFORMATION_OPTIONS.isdisjoint(arguments):
        from corrfd.images import allow_large_images, keep_freed_memory

        allow_large_images()
        keep_freed_memory()
    with program.make_context("corrfd", arguments) as context:
        program.invoke(context)
    sys.stdout.flush()


def _usage_message(error: click.ClickException) -> str:
    message = error.format_message()
    context = error.ctx if isinstance(error, click.UsageError) else None
    hint = f" See `{context.command_path} --help`." if context else ""
    return f"{message}{'' if message.endswith(('.', '?')) else '.'}{hint}"


def _flush_or_discard_output() -> None:
    """If standard output is broken, discard the rest, so that Python does not complain as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
