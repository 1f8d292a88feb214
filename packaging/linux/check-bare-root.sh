#!/bin/bash
# Runs dist/splinefit in a fresh Debian root that has a desktop's usual libraries and no Python: as an ordinary user,
# from a read-only folder with spaces and Chinese in its path, with and without OpenGL. Needs root and debootstrap.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD/build/bare-root
folder="/opt/样条 拟合"

if [ ! -d "$root/usr/share/fonts" ]; then
  debootstrap --variant=minbase \
    --include=xvfb,xauth,libgl1,libegl1,libgl1-mesa-dri,libglib2.0-0,libdbus-1-3,libfontconfig1,fonts-dejavu-core \
    bookworm "$root" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >/dev/null
fi
if compgen -G "$root/usr/bin/python*"; then exit 1; fi
rm -rf "${root:?}$folder" "$root/tmp/home"
cp -a dist/splinefit "$root$folder"
chmod -R a-w,a+rX "$root$folder"

mount -t proc proc "$root/proc"
trap 'umount "$root/proc"' EXIT
for opengl in xcb_glx none; do
  chroot --userspec=nobody "$root" env -i PATH=/usr/bin LANG=C.UTF-8 HOME=/tmp/home QT_XCB_GL_INTEGRATION=$opengl \
    xvfb-run -a -s "-screen 0 1600x1000x24" "$folder/splinefit" self-test
done
echo "Oldest glibc: $(find dist/splinefit -type f \( -name '*.so*' -o -name splinefit \) -exec objdump -T {} + 2>/dev/null | grep -o 'GLIBC_2[0-9.]*' | sort -V | tail -n 1)"
