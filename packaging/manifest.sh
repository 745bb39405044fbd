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
export NAME ID VERSION ICON GENERIC_NAME COMMENT CATEGORIES

fill() { envsubst <"packaging/$1"; }
