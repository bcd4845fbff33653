"""The `corrfd` command: its subcommands, and how each way of ending is told to the user."""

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

# Each command is the function of its module's name.
_MODULES = {"window": "window", "detect": "detect", "track": "track", "train": "train", "eval": "evaluate"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        module = _MODULES.get(name)
        return getattr(import_module(f"corrfd.cli.{module}"), module) if module else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*_MODULES, *ctx.help_option_names, "--version"):
            similar = get_close_matches(args[0], _MODULES, 1, 0.75) if args else []
            if similar and not os.path.exists(args[0]):
                ctx.fail(f"No such command or file '{args[0]}'. Did you mean '{similar[0]}'?")
            args = ["window", *args]
        return super().parse_args(ctx, args)


@click.group(
    cls=_Commands,
    subcommand_metavar="[SOURCE] | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100},
)
@click.version_option(package_name="corrfd", message="corrfd %(version)s")
def program() -> None:
    """Find and track faces with correlation filters.

    Without a command, corrfd opens its window. A SOURCE is `demo`, a camera's number, a video, an image,
    a folder of frames or a URL.
    """


class _Warnings(logging.Handler):
    damage = False

    def emit(self, record: logging.LogRecord) -> None:
        self.damage |= hasattr(record, "damage")
        say(record.getMessage())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line, and exit with its status."""
    warnings.filterwarnings("ignore", module="PIL")  # odd metadata, and sizes that corrfd checks itself
    log, handler = logging.getLogger("corrfd"), _Warnings(logging.WARNING)
    log.addHandler(handler)
    try:
        arguments = expand_wildcards(sys.argv[1:] if arguments is None else arguments)
        status = _run(arguments)
        sys.exit(status or INCOMPLETE * (handler.damage and arguments[0] in ("train", "eval")))
    finally:
        log.removeHandler(handler)


def _run(arguments: list[str]) -> int:
    if arguments[:1] != ["train"]:  # the engine's matrices are small, and the cores have other work
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with program.make_context("corrfd", arguments) as context:
            program.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as leaving:
        return leaving.exit_code
    except click.ClickException as error:
        where = error.ctx if isinstance(error, click.UsageError) else None
        hint = f" See `{where.command_path} --help`." if where else ""
        message = error.format_message()
        say(f"{message}{'' if message.endswith(('.', '?')) else '.'}{hint}")
        return error.exit_code
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    except (CorrfdError, OSError) as error:
        _abandon_output()
        if is_closed_pipe(error):
            return CLOSED_PIPE
        say(str(error))
        return FAILED
    except MemoryError:
        say("there is not enough memory")
        return FAILED
    return 0


def _abandon_output() -> None:
    """Write what standard output still takes, so that Python does not complain of the rest as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
