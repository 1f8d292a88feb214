#!/usr/bin/env python3
"""Set up SplineFit's environment in .venv if need be, then do one job in it. Needs only Python 3.11 to 3.14.

python packaging/run.py app [ARGUMENTS]    open the window, or run a splinefit command
python packaging/run.py test [ARGUMENTS]   run the tests
python packaging/run.py bundle             build dist/splinefit; add --pack for the archive or installer
python packaging/run.py tool NAME ...      run a program of the environment, such as ruff or python
"""

import ctypes
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHONS = ("3.13", "3.12", "3.11", "3.14")  # those that the pinned packages have wheels for, the best first

# What Qt loads on Linux, and the package that holds it for apt and for dnf.
LIBRARIES = {
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
}
TOOLS = {
    "test": {"Xvfb": ("xvfb", "xorg-x11-server-Xvfb"), "xauth": ("xauth", "xorg-x11-xauth")},
    "bundle": {"objdump": ("binutils", "binutils")},
}


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def runs(python: str) -> bool:
    """A version manager leaves stand-ins on the path for Pythons that are not switched on."""
    return bool(shutil.which(python)) and not subprocess.run([python, "--version"], capture_output=True).returncode


def install_system_packages(job: str) -> None:
    missing = [packages for library, packages in LIBRARIES.items() if not loads(library)]
    missing += [packages for tool, packages in TOOLS.get(job, {}).items() if not shutil.which(tool)]
    if not missing:
        return
    if shutil.which("apt-get"):
        names = " ".join(apt for apt, _ in missing)
        command = f"apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y {names} libgl1-mesa-dri"
    elif shutil.which("dnf"):
        command = "dnf install -y " + " ".join(dnf for _, dnf in missing)
    else:
        sys.exit("Install your system's counterparts of these Debian packages: " + " ".join(apt for apt, _ in missing))
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if (sudo and not shutil.which("sudo")) or subprocess.run(
        [*sudo, "sh", "-c", command], stdout=sys.stderr
    ).returncode:
        sys.exit(f"Some system libraries are missing. Install them with:\n\n    sudo sh -c '{command}'")


def make_environment(pins: str) -> None:
    sources = [ROOT / "pyproject.toml", *sorted((ROOT / "packaging").glob("requirements*.txt"))]
    wanted = "\n".join([sys.version, str(ROOT), *(path.read_text(encoding="utf-8") for path in sources)])
    stamp = ENVIRONMENT / f"{pins}.installed"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print("Setting up .venv. This happens once.", file=sys.stderr)
    made_by = ENVIRONMENT / "pyvenv.cfg"
    if not shutil.which("pip", path=PROGRAMS) or f"= {platform.python_version()}" not in made_by.read_text(
        encoding="utf-8"
    ):
        venv.create(ENVIRONMENT, with_pip=True, clear=True, symlinks=os.name != "nt")
    install = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    for arguments in (["-r", ROOT / "packaging" / pins], ["--no-deps", "--editable", ROOT]):
        if subprocess.run([*install, *arguments], stdout=sys.stderr).returncode:
            sys.exit("pip could not install the pinned packages; its message is above.")
    stamp.write_text(wanted, encoding="utf-8")


def main(job: str = "", *arguments: str) -> int:
    commands = {
        "app": ["python", "-m", "splinefit_gui"],
        "test": ["python", "-m", "pytest", "-q", "-n", "2", "--dist", "worksteal"],
        "bundle": ["python", str(ROOT / "packaging" / "bundle.py")],
        "tool": [],
    }
    if job not in commands or not (commands[job] or arguments):
        sys.exit(__doc__)
    if "{}.{}".format(*sys.version_info) not in PYTHONS:
        other = next(filter(runs, (f"python{version}" for version in PYTHONS)), None)
        if other is None:
            sys.exit("SplineFit needs Python 3.11, 3.12, 3.13 or 3.14. Install one, and run this with it.")
        return subprocess.run([other, __file__, job, *arguments]).returncode
    if sys.platform == "darwin" and (platform.machine() != "arm64" or int(platform.mac_ver()[0].split(".")[0]) < 13):
        sys.exit("On a Mac, SplineFit needs Apple silicon, a Python built for it, and macOS 13 or newer.")
    if sys.platform == "linux":
        install_system_packages(job)
    make_environment("requirements.txt" if job == "app" else "requirements-dev.txt")
    program, *rest = [*commands[job], *arguments]
    return subprocess.run([PROGRAMS / program, *rest], cwd=None if job == "app" else ROOT).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
