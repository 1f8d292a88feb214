"""Build dist/splinefit with PyInstaller. With --pack, also what users download for this system."""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import PyInstaller.__main__
from PySide6.QtGui import QGuiApplication, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from splinefit_gui import __version__

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
MADE, DIST = ROOT / "build" / "made", ROOT / "dist"
FOLDER = DIST / "splinefit"


def make_icons() -> None:
    application = QGuiApplication(["icons", "-platform", "offscreen"])
    image = QImage(256, 256, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ROOT / "resources" / "icons" / "splinefit.svg")).render(painter)
    for suffix in ("ico", "icns"):
        if not image.save(str(MADE / f"splinefit.{suffix}")):
            sys.exit(f"Qt could not write the .{suffix} icon.")
    application.quit()


def finish_linux() -> None:
    # Stripping the libraries that auditwheel has renamed and patched would break them.
    libraries = [
        path for path in FOLDER.rglob("*.so*") if not (path.is_symlink() or path.parent.name.endswith(".libs"))
    ]
    subprocess.run(["strip", "--strip-unneeded", *libraries], check=True)
    for path in [
        *(PACKAGING / "linux").glob("splinefit.*"),
        PACKAGING / "linux" / "install.sh",
        ROOT / "resources" / "icons" / "splinefit.svg",
    ]:
        shutil.copy(path, FOLDER)


def pack() -> None:
    name = f"splinefit-{__version__}-{platform.system().lower()}-{platform.machine().lower()}"
    if sys.platform == "linux":
        with tarfile.open(DIST / f"{name}.tar.xz", "w:xz") as archive:
            archive.add(FOLDER, "splinefit")
    elif sys.platform == "darwin":
        subprocess.run(["ditto", "-c", "-k", "--keepParent", DIST / "SplineFit.app", DIST / f"{name}.zip"], check=True)
    else:
        shutil.make_archive(str(DIST / name), "zip", DIST, "splinefit")
        if not os.environ.get("WINEPREFIX"):  # under Wine, Linux's own makensis does this
            subprocess.run(
                ["makensis", f"-DVERSION={__version__}", PACKAGING / "windows" / "installer.nsi"], check=True
            )


def main() -> None:
    MADE.mkdir(parents=True, exist_ok=True)
    make_icons()
    PyInstaller.__main__.run(
        [
            str(PACKAGING / "splinefit.spec"),
            "--noconfirm",
            "--log-level=WARN",
            f"--distpath={DIST}",
            f"--workpath={ROOT / 'build'}",
        ]
    )
    shutil.copy(MADE / "third-party-licences.txt", FOLDER)
    if sys.platform == "linux":
        finish_linux()
    if "--pack" in sys.argv:
        pack()


if __name__ == "__main__":
    main()
