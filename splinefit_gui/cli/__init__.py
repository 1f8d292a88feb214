"""The command line. Nothing heavy is imported until the arguments have been read."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from splinefit_gui.base.errors import FitError, InputError
from splinefit_gui.base.language import use_language
from splinefit_gui.base.paths import refuse_overwriting
from splinefit_gui.cli.arguments import parse_arguments


def _discard_output() -> None:
    """What is still buffered would otherwise fail once more at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run_for_window(arguments: Namespace) -> int:
    if arguments.command == "probe-opengl":
        from splinefit_gui.ui.space.opengl import probe_here

        return probe_here()
    if arguments.command == "warm-up":
        from splinefit_gui.ui.app.warming import warm_up

        return warm_up()
    if arguments.command == "window":
        from splinefit_gui.ui.app.application import open_window

        return open_window(arguments.files)
    from splinefit_gui.ui.app.self_test import self_test

    return self_test(arguments.screenshots, arguments.data, arguments.method, arguments.seeds)


def _protect_inputs(arguments: Namespace) -> None:
    data = getattr(arguments, "data", None)
    inputs = [*(data if isinstance(data, list) else [data]), getattr(arguments, "model", None)]
    for option in ("out", "summary", "report"):
        if path := getattr(arguments, option, None):
            refuse_overwriting(path, *inputs)


def _run_in_terminal(arguments: Namespace) -> int:
    from splinefit_gui.cli import asking, commands

    use_language(getattr(arguments, "language", "en"))
    _protect_inputs(arguments)
    module = asking if arguments.command in ("ask", "solve", "report") else commands
    status: int = getattr(module, arguments.command)(arguments)
    print(end="", flush=True)  # so that a full disk shows here, and not while Python shuts down
    return status


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        if arguments.command in ("probe-opengl", "warm-up", "window", "self-test"):
            return _run_for_window(arguments)
        return _run_in_terminal(arguments)
    except (InputError, FitError) as error:
        print("splinefit:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        _discard_output()
        return 0
    except OSError as error:
        _discard_output()
        print("splinefit:", error.strerror or error, file=sys.stderr)
        return 2
