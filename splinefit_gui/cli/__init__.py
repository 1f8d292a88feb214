"""The command line. Nothing heavy is imported until the arguments have been read."""

import io
import os
import sys
from collections.abc import Sequence

from splinefit_gui.base.errors import FitError, InputError
from splinefit_gui.base.language import use_language
from splinefit_gui.base.paths import refuse_overwriting
from splinefit_gui.cli.arguments import parse_arguments


def _discard_output() -> None:
    """What is still buffered would otherwise fail once more at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        if arguments.command == "probe-opengl":
            from splinefit_gui.ui.space.opengl import probe_here

            return probe_here()
        if arguments.command == "warm-up":
            from splinefit_gui.ui.app.warming import warm_up

            return warm_up()
        if arguments.command == "window":
            from splinefit_gui.ui.app.application import open_window

            return open_window(arguments.files)
        if arguments.command == "self-test":
            from splinefit_gui.ui.app.self_test import self_test

            return self_test(arguments.screenshots, arguments.data, arguments.method, arguments.seeds)
        from splinefit_gui.cli import asking, commands

        use_language(getattr(arguments, "language", "en"))
        data = getattr(arguments, "data", None)
        for out in filter(None, (getattr(arguments, name, None) for name in ("out", "summary", "report"))):
            refuse_overwriting(out, *(data if isinstance(data, list) else [data]), getattr(arguments, "model", None))
        status: int = getattr(
            asking if arguments.command in ("ask", "solve", "report") else commands, arguments.command
        )(arguments)
        print(end="", flush=True)  # so that a full disk shows here, and not while Python shuts down
        return status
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
