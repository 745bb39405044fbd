#!/usr/bin/env bash
# Prints the licences of Go and of every module in a Linux or Windows build.
set -euo pipefail

show() { printf '\n%s\n%s\n\n' "$1" "${1//?/=}"; cat "$2"; }

echo "Outbox is built with the following software."
show Go "$(go env GOROOT)/LICENSE"
for system in linux windows; do
  CGO_ENABLED=1 GOOS=$system go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' .
done | sort -u | while read -r module version folder; do
  # Those below a module's root are for the C code and the fonts that it carries.
  licences=$(cd "$folder" && find . -name testdata -prune -o -type f -regextype posix-extended \
    -iregex '.*/[^/]*(licen[cs]e|copying|notice)[^/]*' ! -name '*.go' -printf '%P\n' | sort)
  [[ $licences ]] || { echo "notices.sh: $module has no licence file" >&2; exit 1; }
  while read -r licence; do show "$module $version: $licence" "$folder/$licence"; done <<<"$licences"
done
