# shellcheck shell=bash
# Reads FyneApp.toml into the variables that the templates in this folder use.

field() { sed -n "s/^$1 *= *//p" FyneApp.toml | tr -d '"[]' | grep .; }

NAME=$(field Name)
ID=$(field ID)
VERSION=$(field Version)
ICON=$(field Icon)
GENERIC_NAME=$(field GenericName)
COMMENT=$(field Comment)
CATEGORIES="$(field Categories | tr -d ' ' | tr , ';');"
MAINTAINER="The Outbox authors <outbox@users.noreply.github.com>"
export MAINTAINER NAME ID VERSION ICON GENERIC_NAME COMMENT CATEGORIES

fill() { envsubst <"packaging/$1"; }

# Every date in a package is that of the last commit, so that building again gives the same bytes.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date -r FyneApp.toml +%s)}
export SOURCE_DATE_EPOCH
set_dates() { find "$1" -exec touch --no-dereference --date="@$SOURCE_DATE_EPOCH" {} +; }
