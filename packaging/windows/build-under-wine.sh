#!/bin/bash
# Builds the Windows zip and installer on Linux, installs the result and runs its self-test, all under Wine.
# Needs wine, nsis, binutils-mingw-w64-x86-64, xvfb and micromamba.
# Wine cannot run Qt's Windows platform, so this proves the bundle, not its look.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$PWD/build/wine
export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml="

if [ ! -d "$work/python/Lib/site-packages/PyInstaller" ]; then
  # Python 3.12 aborts under Wine 8, and PySide6 6.10 needs an ICU library that it lacks.
  micromamba create -q -y -p "$work/python" --platform win-64 -c conda-forge python=3.11
  sed -E '/^-r /d; /darwin/d; s/ *;.*//; s/^(pyside6-essentials|shiboken6)==.*/\1==6.8.3/' packaging/requirements*.txt |
    grep -v -E '^(ruff|mypy|librt|ast-serialize|grimp|import-linter)' >"$work/pins.txt"
  python3 -m pip install -q --no-deps --platform win_amd64 --python-version 3.11 --only-binary :all: \
    --target "$work/python/Lib/site-packages" -r "$work/pins.txt"
fi

rm -rf "$work/source"
mkdir -p "$work/source" dist
cp -r splinefit_gui resources docs packaging "$work/source"
windows() { xvfb-run -a wine cmd /c "$1" </dev/null 2>&1 | cat; }
(
  cd "$work/source"
  export WINEPATH="Z:$work/python/Library/bin;Z:$work/python"
  windows 'set PYTHONPATH=.&& ..\python\python.exe packaging\bundle.py --pack'
  cp "$work/python/ucrtbase.dll" "$WINEPREFIX/drive_c/windows/system32/"  # Wine's own lacks functions that NumPy calls
  makensis -V2 -DAMD64 -DVERSION="$(sed -n 's/^__version__ = "\(.*\)"/\1/p' splinefit_gui/__init__.py)" packaging/windows/installer.nsi
)
cp "$work"/source/dist/splinefit-*-windows-* dist/

# Wine 8 lacks the library from which Rust code, here the workbook reader, gets random numbers. Windows 10 has it.
printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work/random.def"
x86_64-w64-mingw32-as -o "$work/empty.o" /dev/null
x86_64-w64-mingw32-ld --shared -e 0 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" "$work/random.def" "$work/empty.o"

xvfb-run -a wine "$work"/source/dist/*-setup.exe /S
cd "$WINEPREFIX"/drive_c/users/*/AppData/Local/Programs/SplineFit
windows 'set QT_QPA_PLATFORM=offscreen&& splinefit.exe self-test'
windows 'set QT_QPA_PLATFORM=offscreen&& start /wait splinefit-gui.exe self-test'
