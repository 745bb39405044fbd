#!/usr/bin/env bash
# Puts the servers that `make test-servers` runs into bin/servers.
set -euo pipefail
cd "$(dirname "$0")/.."
servers=$PWD/bin/servers
mkdir -p "$servers"

json_server=0.17.4
if ! grep -qs "\"version\": \"$json_server\"" "$servers/node_modules/json-server/package.json"; then
  command -v npm >/dev/null || scripts/need.sh npm
  npm install --prefix "$servers" --ignore-scripts --no-audit --no-fund --silent "json-server@$json_server"
fi

# The server's package is only unpacked, since installing it would start a system service.
scripts/need.sh clickhouse-common tzdata
if [[ ! -x $servers/clickhouse/usr/sbin/clickhouse-server ]]; then
  (cd "$servers" && apt-get download -qq clickhouse-server && dpkg -x clickhouse-server_*.deb clickhouse)
  rm "$servers"/clickhouse-server_*.deb
fi
