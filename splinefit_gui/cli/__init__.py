"""The command line. Nothing heavy is imported until the arguments have been read."""

import io
import os
import sys
from collections.abc import Sequence

from splinefit_gui.base.errors import FitError, InputError
from splinefit_gui.cli.arguments import parse_arguments


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        if arguments.command == "probe-opengl":
            from splinefit_gui.ui.space.opengl import probe_here

            return probe_here()
        if arguments.command == "window":
            from splinefit_gui.ui.app.application import open_window

            return open_window(arguments.file)
        if arguments.command == "self-test":
            from splinefit_gui.ui.app.self_test import self_test

            return self_test(arguments.screenshots, arguments.data, arguments.method, arguments.seeds)
        from splinefit_gui.cli import commands

        status: int = getattr(commands, arguments.command)(arguments)
        return status
    except (InputError, FitError) as error:
        print("splinefit:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
