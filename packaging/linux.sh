#!/usr/bin/env bash
# Packs what tree.sh laid out as a .deb and a tarball, and builds the static headless binary, all in dist/.
set -euo pipefail
laid_out=$1 nfpm=${2:?usage: packaging/linux.sh FOLDER NFPM}
source packaging/manifest.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p dist

ARCH=$(go env GOARCH)
release=outbox-$VERSION-linux-$ARCH
TREE=$work/$release
cp -a "$laid_out" "$TREE"
set_dates "$TREE"
tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -czf "dist/$release.tar.gz" "$release"

CGO_ENABLED=0 go build -trimpath -tags nogui -ldflags=-s -o "dist/$release-headless" .
cp LICENSE "$TREE/share/doc/outbox/NOTICES.txt" dist

# Debian has its own places for these.
rm "$TREE/install.sh"
mkdir -m 755 "$TREE/lib"
mv "$TREE/share/systemd" "$TREE/lib"
mv "$TREE"/share/zsh/{site-functions,vendor-completions}

DATE=$(date -uRd "@$SOURCE_DATE_EPOCH") fill changelog | gzip -9n >"$TREE/share/doc/outbox/changelog.gz"

# dpkg-shlibdeps wants to find the marks of a Debian build.
install -D /dev/null "$work/debian/control"
mkdir "$TREE/DEBIAN"
LINKED_PACKAGES=$(cd "$work" && DEB_HOST_ARCH=$ARCH dpkg-shlibdeps -O "$TREE/bin/outbox" | sed 's/^shlibs:Depends=//')
rmdir "$TREE/DEBIAN"
set_dates "$TREE"
export ARCH TREE LINKED_PACKAGES
fill nfpm.yaml >"$work/nfpm.yaml"
"$nfpm" package --config "$work/nfpm.yaml" --packager deb --target dist/
