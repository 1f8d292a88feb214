"""Launch times, seen from outside: `startup.py dist/splinefit/splinefit`. Needs a display, and python-xlib.

The window counts as shown when X maps it. The file is dropped on it at that very moment.
The first fit's time comes from the app's log. A stall is the time that the window takes to answer a ping.
"""

import os
import select
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np
from timing import noisy_franke, timed
from Xlib import X, display
from Xlib.protocol.event import ClientMessage, SelectionNotify

WATCHED_SECONDS = 8  # long enough for the race to end and the kernels to be compiled


def drop(screen, window, path):
    """By the XDND protocol, as a file manager would."""
    source, atom = screen.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent), screen.intern_atom
    source.set_selection_owner(atom("XdndSelection"), X.CurrentTime)
    screen.dragged = Path(path).as_uri().encode()
    messages = {
        "XdndEnter": [5 << 24, atom("text/uri-list"), 0, 0],
        "XdndPosition": [0, 700 << 16 | 400, 0, atom("XdndActionCopy")],
        "XdndDrop": [0, 0, 0, 0],
    }
    for name, words in messages.items():
        window.send_event(ClientMessage(window=window, client_type=atom(name), data=(32, [source.id, *words])))


def hand_over(screen, request):
    request.requestor.change_property(request.property, request.target, 8, screen.dragged)
    details = {name: getattr(request, name) for name in ("time", "requestor", "selection", "target", "property")}
    request.requestor.send_event(SelectionNotify(**details))
    screen.flush()


def next_event(screen, kind):
    while True:
        while screen.pending_events():
            event = screen.next_event()
            if event.type == X.SelectionRequest:
                hand_over(screen, event)
            elif event.type == kind and (
                kind == X.MapNotify or event.client_type == screen.intern_atom("WM_PROTOCOLS")
            ):
                return event
        assert select.select([screen], [], [], 30)[0], "the window does not answer"


def stalls(screen, window, until):
    """Each ping's start and length."""
    protocols, ping = (screen.intern_atom(name) for name in ("WM_PROTOCOLS", "_NET_WM_PING"))
    while (start := time.time()) < until:
        window.send_event(ClientMessage(window=window, client_type=protocols, data=(32, [ping, 0, window.id, 0, 0])))
        screen.flush()
        next_event(screen, X.ClientMessage)
        yield start, time.time() - start
        time.sleep(0.005)


def launch(program, home, data):
    log, screen = Path(home, "log", "splinefit.log"), display.Display()
    log.unlink(missing_ok=True)
    screen.screen().root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)
    screen.sync()
    start = time.time()
    app = subprocess.Popen(program, env={**os.environ, "SPLINEFIT_HOME": home})
    window, shown = next_event(screen, X.MapNotify).window, time.time()
    drop(screen, window, data)
    pings = list(stalls(screen, window, shown + WATCHED_SECONDS))
    app.kill()
    app.wait()
    text = log.read_text()
    assert "ERROR" not in text, text
    stamp = next(line for line in text.splitlines() if "First fit" in line)[:23]
    if os.environ.get("LIST_STALLS"):
        print(*(f"{at - shown:.2f}+{length:.3f}" for at, length in pings if length > 0.06))
    fitted = datetime.strptime(stamp, "%Y-%m-%d %H:%M:%S,%f").timestamp()
    return shown - start, fitted - shown, max(length for _, length in pings)


if __name__ == "__main__":
    program = sys.argv[1:]
    print(f"--help: {timed(lambda: subprocess.run([*program, '--help'], capture_output=True, check=True))[0]:.2f} s")
    for inputs in (1, 2):
        x, y = noisy_franke(500)
        times = []
        for _ in range(int(os.environ.get("REPEATS", 3))):
            with tempfile.TemporaryDirectory() as home:
                np.savetxt(data := f"{home}/data.csv", np.column_stack([x[:, :inputs], y]), delimiter=",")
                times.append([launch(program, home, data) for _ in range(2)])
        for name, runs in zip(("first launch", "later launch"), zip(*times, strict=True), strict=True):
            shown, fitted, stall = map(statistics.median, zip(*runs, strict=True))
            print(
                f"{inputs} inputs, {name}: window {shown:.2f} s, fit {fitted:.2f} s later, longest stall {stall:.3f} s"
            )
