"""The third-party notices of a bundle: who made each part, and every licence in full."""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent
LICENCES = PACKAGING / "licences"
COMPONENTS = PACKAGING / "components.txt"


def section(title: str, *texts: str) -> str:
    return "\n\n".join([f"===== {title} =====", *texts])


def texts_for(expression: str) -> set[str]:
    """The names of licences that satisfy an SPDX expression. A build fails rather than ship without one."""
    names = set()
    for part in re.sub(r"[()]| WITH \S+", "", expression).split(" AND "):
        known = [name for name in map(str.strip, part.split(" OR ")) if (LICENCES / f"{name}.txt").exists()]
        if not known:
            raise LookupError(f"Add the text of {part} to {LICENCES}.")
        names.add("MIT" if "MIT" in known else known[0])
    return names


def crates_of(package: importlib.metadata.Distribution) -> Iterator[tuple[str, str]]:
    """A line and a licence for each Rust crate that is compiled into it."""
    for file in (file for file in package.files or () if file.name.endswith(".cyclonedx.json")):
        for crate in json.loads(file.read_binary())["components"]:
            licence = " AND ".join(each["expression"] for each in crate["licenses"])
            authors = re.sub(r" ?<[^>]*>", "", crate.get("author", "its authors"))
            yield f"{crate['name']} {crate['version']} | {licence} | Copyright {authors}", licence


def packages() -> Iterator[importlib.metadata.Distribution]:
    pinned = re.findall(r"^([\w.-]+)==", (PACKAGING / "requirements.txt").read_text(), re.MULTILINE)
    for name in [*pinned, "pyinstaller"]:
        yield from list(importlib.metadata.distributions(name=name))[:1]


def system_notices(binaries: Sequence[Path]) -> Iterator[str]:
    """Of the libraries that were copied from a Debian or Ubuntu system."""
    copied = [
        path for path in binaries if path.as_posix().startswith(("/lib", "/usr/lib")) and "python" not in str(path)
    ]
    if copied and not shutil.which("dpkg"):
        print("Without dpkg, the notices lack those of:", *(path.name for path in copied), file=sys.stderr)
    elif copied:
        found = subprocess.run(
            ["dpkg", "--search", *(f"*/{path.name}" for path in copied)], capture_output=True, text=True, check=True
        )
        for owner in sorted({line.split(":")[0] for line in found.stdout.splitlines()}):
            yield section(owner, Path("/usr/share/doc", owner, "copyright").read_text(encoding="utf-8"))


def notices(binaries: Sequence[Path]) -> str:
    listed = COMPONENTS.read_text(encoding="utf-8")
    parts, named = (
        [section("Qt, PySide6, and what they and Python contain", listed)],
        ["GPL-3.0-only", "GPL-2.0-only", "LGPL-2.1-only"],
    )
    named += [line.split(" | ")[1] for line in listed.splitlines() if " | " in line]
    for package in packages():
        files = [
            file
            for file in package.files or ()
            if re.search(r"(?i)dist-info/.*(licen[cs]e|copying|notice)", file.as_posix())
        ]
        texts = [file.read_binary().decode(errors="replace") for file in files]
        if crates := dict(crates_of(package)):
            texts.append("\n".join(["It contains:", *crates]))
            named += crates.values()
        if texts:
            parts.append(section(f"{package.name} {package.version}", *texts))
    python = [Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix)]
    python += [Path(sys.base_prefix, "LICENSE_PYTHON.txt")]
    parts.append(section("Python", next(path for path in python if path.exists()).read_text(encoding="utf-8")))
    parts += system_notices(binaries) if sys.platform == "linux" else ()
    for name in sorted(set().union(*map(texts_for, named))):
        parts.append(section(f"Licence: {name}", (LICENCES / f"{name}.txt").read_text(encoding="utf-8")))
    return "\n\n".join(parts)
