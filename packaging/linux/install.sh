#!/bin/sh
# Adds this folder's SplineFit to your menu and makes it open .splinefit files. With --remove, takes that back.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/splinefit.desktop
icon=$data/icons/hicolor/scalable/apps/splinefit.svg
type=$data/mime/packages/splinefit.xml

if [ "${1:-}" = --remove ]; then
  rm -f "$entry" "$icon" "$type"
else
  mkdir -p "$(dirname "$entry")" "$(dirname "$icon")" "$(dirname "$type")"
  cat "$here/splinefit.svg" >"$icon"
  cat "$here/splinefit.xml" >"$type"
  quoted=$(printf %s "$here/splinefit" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
  { grep -v '^Exec=' "$here/splinefit.desktop"; printf 'Exec="%s" %%f\n' "$quoted"; } >"$entry"
fi
if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$data/applications"; fi
