# The one-folder bundle for Linux, Windows and macOS. Run it through bundle.py, which first makes the icons.
import re
import sys
from pathlib import Path

from notices import notices

from splinefit_gui import __version__

ROOT = Path(SPECPATH).parent
MADE = ROOT / "build" / "made"

UNUSED_MODULES = [
    *(f"scipy.{name}" for name in "stats optimize interpolate integrate signal fft fftpack odr datasets differentiate".split()),
    *(f"PySide6.Qt{name}" for name in "Network Qml Quick DBus Sql Xml PrintSupport Concurrent".split()),
    *(f"pyqtgraph.{name}" for name in "opengl examples jupyter".split()),
    *(f"PIL._{name}" for name in "avif webp imagingft imagingcms imagingtk".split()),
    *"scipy.io._fast_matrix_market._fmm_core numba.cuda numba.pycc".split(),
    *"tkinter matplotlib OpenGL pytest _pytest mypy setuptools pyarrow polars openpyxl rich pygments IPython".split(),
    *"ssl _ssl _hashlib sqlite3 readline curses pydoc_data pandas.plotting._matplotlib pandas.io.formats.style".split(),
]
UNUSED_FILES = re.compile(
    r"Qt6?(Qml|Quick|Network|Pdf|VirtualKeyboard|EglFS|EglFs)|opengl32sw"
    r"|plugins/(tls|networkinformation|egldeviceintegrations|generic)/|libq(gtk3|eglfs|linuxfb|vnc|vkkhr|minimalegl)"
    r"|imageformats/(lib)?q(?!svg|ico\.)|translations/(?!qtbase_zh_CN|zh_CN)|pyqtgraph/icons/peegee|numba/.*\.(h|c|cpp|cu)$"
    r"|numba/np/ufunc/(omp|tbb)pool"
)
# On Linux, the desktop's own copies must be used: its graphics drivers and fonts are built against them.
DESKTOP_LIBRARIES = re.compile(
    r"^lib(stdc\+\+|gcc_s|GL|EGL|gbm|drm|X11|Xau|Xdmcp|fontconfig|freetype|g(lib|thread|io|object|module)-2|dbus-1|systemd|expat|wayland-)"
    r"|^lib(gtk|gdk|atk|atspi|cairo|pango|pixman|epoxy|harfbuzz|fribidi|thai|datrie|graphite|jpeg|mount|blkid|selinux|gcrypt|gpg-error|X[a-z]+\.so|k5|krb5|gssapi|com_err|keyutils)"
    r"|^lib(brotli|bsd|md\.so|cap\.so|lz4|pcre2|png16|gomp)"
)

analysis = Analysis(
    [str(ROOT / "splinefit_gui" / "__main__.py")],
    pathex=[str(ROOT)],
    datas=[
        (str(ROOT / "resources"), "splinefit_gui/resources"),
        (str(ROOT / "docs" / "*.md"), "splinefit_gui/docs"),
        (str(ROOT / "docs" / "images"), "splinefit_gui/docs/images"),
    ],
    hiddenimports=[
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in (ROOT / "splinefit_gui").rglob("*.py")
        if path.stem != "__main__"
    ]
    + ["numba._devicearray"],  # imported from C
    excludes=UNUSED_MODULES,
    # numba keys its cache by a kernel's source file. Without one, the cache would depend on the launch directory.
    module_collection_mode={
        f"splinefit_gui.{name}": "py" for name in ("models.cores.bspline_kernels", "models.cores.grid_kernels", "fitting.methods.bp.descent_kernel")
    },
)


def is_needed(name, source, kind):
    name = name.replace("\\", "/")
    is_desktops = sys.platform == "linux" and kind != "SYMLINK" and DESKTOP_LIBRARIES.search(name)
    return not (is_desktops or UNUSED_FILES.search(name))


binaries, datas = ([entry for entry in toc if is_needed(*entry)] for toc in (analysis.binaries, analysis.datas))
NOTICES = MADE / "third-party-licences.txt"
NOTICES.write_text(notices([Path(source) for _, source, _ in binaries]), encoding="utf-8")
datas.append((f"splinefit_gui/resources/{NOTICES.name}", str(NOTICES), "DATA"))
archive = PYZ(analysis.pure)
icon = {"win32": MADE / "splinefit.ico", "darwin": MADE / "splinefit.icns"}.get(sys.platform)


def program(name, console):
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon and str(icon), upx=False)


# A windowed program has no standard output on Windows, so the command line gets a program of its own.
programs = [program("splinefit", True)] + ([] if sys.platform == "linux" else [program("splinefit-gui", False)])
folder = COLLECT(*programs, binaries, datas, name="splinefit", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="SplineFit.app",
        icon=str(icon),
        bundle_identifier="app.splinefit",
        version=__version__,
        info_plist={
            "CFBundleExecutable": "splinefit-gui",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {"CFBundleTypeName": "SplineFit project", "CFBundleTypeExtensions": ["splinefit"], "CFBundleTypeRole": "Editor"}
            ],
        },
    )
