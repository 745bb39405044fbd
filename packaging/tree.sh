#!/usr/bin/env bash
# Lays out PROGRAM, or bin/outbox, and all that goes with it in FOLDER, as in /usr or ~/.local, beside a script that installs them.
set -euo pipefail
umask 022
tree=${1:?usage: packaging/tree.sh FOLDER [PROGRAM]}
source packaging/manifest.sh

put() { install -D -m 644 /dev/stdin "$tree/share/$1"; }

install -D "${2:-bin/outbox}" "$tree/bin/outbox"
"${STRIP:-strip}" "$tree/bin/outbox"
install packaging/install.sh "$tree"
fill outbox.desktop | put "applications/$ID.desktop"
fill outbox.service | put systemd/user/outbox.service
put "icons/hicolor/512x512/apps/$ID.png" <"$ICON"
bin/outbox completion bash | put bash-completion/completions/outbox
bin/outbox completion fish | put fish/vendor_completions.d/outbox.fish
bin/outbox completion zsh | put zsh/site-functions/_outbox
put doc/outbox/copyright <LICENSE
packaging/notices.sh | put doc/outbox/NOTICES.txt

mkdir -p "$tree/share/man/man1"
go run ./app/internal/manpages "$tree/share/man/man1" "$NAME $VERSION"
gzip -9nf "$tree"/share/man/man1/*.1
