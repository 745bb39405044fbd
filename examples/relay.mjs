// Posts each argument as a note, with fetch.
//
// Nothing here knows of Outbox. Set API_URL to a backend's relay URL, and the
// notes are kept until the server can take them:
//
//   API_URL=http://127.0.0.1:PORT/relay/KEY node relay.mjs "first note"

for (const title of process.argv.slice(2)) {
  const response = await fetch(`${process.env.API_URL}/v1/notes`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ title }),
  });
  if (!response.ok) throw new Error(await response.text());
  console.log(response.status, title);
}
