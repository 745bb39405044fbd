#!/usr/bin/env bash
# Builds the Windows zip in dist/, on Linux. The Makefile points Go at mingw-w64.
set -euo pipefail
source packaging/manifest.sh
work=bin/windows # the same each time, since the linker's flags go into the build's id
rm -rf "$work"
mkdir -p dist "$work"

release=outbox-$VERSION-windows-amd64
mkdir "$work/$release"
icotool --create --raw "$ICON" --output "$work/outbox.ico"
NUMERIC_VERSION=${VERSION%%[-+]*}
NUMERIC_VERSION=${NUMERIC_VERSION//./,},0 fill outbox.rc | x86_64-w64-mingw32-windres --include-dir "$work" --output "$work/resources.o"

# A Windows program either has a console or cannot print to one, so the same code is linked twice.
link() { go build -trimpath -ldflags="-s -H=$2 -extldflags=$work/resources.o" -o "$work/$release/$1" .; }
link outbox.exe windows
link outboxw.exe windowsgui

cp LICENSE "$work/$release/LICENSE.txt"
{
  packaging/notices.sh
  printf '\nThe mingw-w64 runtime\n=====================\n\n'
  cat /usr/share/doc/mingw-w64-common/copyright
} >"$work/$release/NOTICES.txt"
set_dates "$work/$release"
(cd "$work" && find "$release" | LC_ALL=C sort | TZ=UTC zip -qX - -@) >"dist/$release.zip"
