"""A practice server for docs/tutorial.md. It takes notes, prints them and keeps nothing.

    python3 server.py localhost:3000            # accepts a JSON note that has a title
    python3 server.py localhost:3000 --broken   # answers 503 to every note
"""

import argparse
import contextlib
import itertools
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

parser = argparse.ArgumentParser()
parser.add_argument("address", metavar="HOST:PORT")
parser.add_argument("--broken", action="store_true", help="answer 503 to every note")
args = parser.parse_args()
ids = itertools.count(1)


def judge(body):
    if args.broken:
        return 503, {"error": "Down for repairs"}
    try:
        return 201, {"title": json.loads(body)["title"], "id": next(ids)}
    except (ValueError, KeyError, TypeError):
        return 422, {"error": "A note needs a title"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = judge(body)
        print(f"{status} {self.path} {body.decode(errors='replace')}\n", end="", flush=True)  # one write, for threads
        encoded = json.dumps(answer).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def do_HEAD(self):  # Outbox asks this way whether the server is back
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


host, _, port = args.address.rpartition(":")
with ThreadingHTTPServer((host, int(port)), Handler) as server, contextlib.suppress(KeyboardInterrupt):
    print("Listening on", args.address, flush=True)
    server.serve_forever()
