#!/usr/bin/env bash
# Builds Outbox.app and its zip in dist/, on a Mac. It needs the Xcode command line tools, and envsubst from gettext.
set -euo pipefail
source packaging/manifest.sh
app=dist/$NAME.app
rm -rf "$app"
mkdir -p "$app"/Contents/{MacOS,Resources}

go build -trimpath -ldflags=-s -o "$app/Contents/MacOS/outbox" .
fill Info.plist >"$app/Contents/Info.plist"
sips --setProperty format icns "$ICON" --out "$app/Contents/Resources/outbox.icns" >/dev/null
cp LICENSE "$app/Contents/Resources"

# macOS shows the notices only of an app that is signed, for which a signature with no identity will do.
codesign --force --sign - "$app"
ditto -c -k --keepParent "$app" "dist/outbox-$VERSION-darwin-$(go env GOARCH).zip"
