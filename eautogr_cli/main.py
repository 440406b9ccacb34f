"""The entry point: pick the subcommand, and turn what goes wrong into a message."""

import errno
import os
import signal
import sys
from importlib import import_module

from eautogr_cli import usage
from runners.errors import InputError, unknown

COMMANDS = {
    "run": "eautogr_cli.run",
    "explain": "eautogr_cli.explain",
    "report": "eautogr_cli.report",
    "predict": "eautogr_cli.predict",
    "data": "eautogr_cli.data",
    "completion": "eautogr_cli.completion",
}
HELP = {"-h", "--help"}


def main(arguments: list[str] | None = None) -> int:
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        return _dispatch(command, rest)
    except KeyboardInterrupt as error:
        _complain("Stopped.", error)
        return 128 + signal.SIGINT
    except BrokenPipeError:  # the output was piped to a command, such as head, that has ended
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        _complain(f"Error: {describe(error)}", error)
        return 1


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space."
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}."
    return str(error)


def _dispatch(command: str, rest: list[str]) -> int:
    if command in (*HELP, "help"):
        print(usage.MAIN, end="")
    elif command == "run" and HELP.intersection(rest):
        print(usage.RUN, end="")
    elif command == "--version":
        print("eautogr", import_module("importlib.metadata").version("eautogr"))
    elif command in COMMANDS:
        return int(import_module(COMMANDS[command]).main(rest))
    elif "=" in command:
        raise InputError(f"A command comes first, as in: eautogr run {command}")
    else:
        raise unknown("command", command, COMMANDS)
    return 0


def _complain(message: str, error: BaseException) -> None:
    from eautogr.terminal import printable

    print(printable(" ".join([message, *getattr(error, "__notes__", [])])), file=sys.stderr)
