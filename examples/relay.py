"""Posts each argument as a note, with only the standard library.

Nothing here knows of Outbox. Set API_URL to a backend's relay URL, and the
notes are kept until the server can take them:

    API_URL=http://127.0.0.1:PORT/relay/KEY python3 relay.py "first note"
"""

import json
import os
import sys
import urllib.request

for title in sys.argv[1:]:
    request = urllib.request.Request(
        os.environ["API_URL"] + "/v1/notes",
        data=json.dumps({"title": title}).encode(),
        headers={"Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        print(response.status, title)
