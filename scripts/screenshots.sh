#!/usr/bin/env bash
# Photographs every page of the window, empty and full, light and dark, on a private desktop.
# The README's pictures go to docs/images, and all of them to bin/screenshots.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -v DESKTOP_LOGS ]] || exec scripts/desktop.sh scripts/screenshots.sh

all=bin/screenshots
mkdir -p "$all" docs/images
export HOME=$DESKTOP_LOGS/home OUTBOX_HOME=$DESKTOP_LOGS/outbox PATH=$PWD/bin:$PATH

await() { for _ in {1..300}; do "$@" &>/dev/null && return; sleep 0.1; done; echo "gave up waiting for: $*" >&2; exit 1; }

photograph() { # STAGE
  local theme page window id
  for theme in light dark; do
    FYNE_THEME=$theme outbox window &
    window=$!
    id=$(timeout 60 xdotool search --sync --onlyvisible --name '^Outbox$')
    xdotool mousemove 1279 799
    for page in queue backends settings; do
      outbox window "$page"
      sleep 2
      import -window "$id" -strip "$all/$page-$1-$theme.png"
    done
    kill "$window"
    wait "$window"
  done
}

photograph empty

# The example hosts are never contacted: this server is their proxy, and answers for them.
python3 - >"$DESKTOP_LOGS/port" <<'END' &
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWERS = {
    "invoices": (422, b'{"error":"due_date is before issue_date"}'),
    "photos": (503, b"storage is being upgraded"),
    "reports": (429, b"slow down"),
}

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        status, body = ANSWERS.get(self.path.split("/")[-1], (201, b"{}"))
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "1200")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
down = socket.socket()  # bound but not listening, so it refuses
down.bind(("127.0.0.1", 0))
print(server.server_port, down.getsockname()[1], flush=True)
server.serve_forever()
END
await test -s "$DESKTOP_LOGS/port"
read -r up down <"$DESKTOP_LOGS/port"
proxy=http://127.0.0.1:$up office=http://127.0.0.1:$down
outbox config set notices off
HTTP_PROXY=$proxy HTTPS_PROXY=$proxy NO_PROXY='' no_proxy='' outbox --background &
await sh -c 'outbox status --json | jq -e .engine'

send() { outbox send --json '{"id":1042}' --oauth2-bearer example-token "$@"; }
settle() { outbox wait "$(send "$@")" &>/dev/null || true; }
outbox backend set "$office" --name 'Office server'
outbox backend set http://api.example.com --name 'Billing API' --rate 20/s
outbox config set requests.cap 10ms
outbox config set requests.floor 10ms
settle --label 'Invoice 1042' http://api.example.com/v1/invoices
settle --label 'Site photos, north wall' http://files.example.com/photos
settle http://api.example.com/v1/customers
settle --label 'Timesheet, week 51' http://api.example.com/v1/timesheets
outbox config reset requests.cap requests.floor
{
  send --label 'Daily report' http://stats.example.com/reports
  send --label 'Survey, plot 17' "$office/surveys"
  send --label 'Survey, plot 18' "$office/surveys"
  send --label 'Payment reminder' --not-before 45m http://api.example.com/v1/reminders
} >/dev/null
outbox config set requests.attempts 14
outbox config reset notices
sleep 1
import -window root -strip "$all/notices.png"
dunstctl close-all
photograph full

cp "$all/queue-full-light.png" docs/images/queue.png
cp "$all/settings-full-dark.png" docs/images/settings.png
