// Checks each request with the official verifier of Standard Webhooks, on a clock that may be ahead.
// Usage: node webhooks.cjs ADDRESS SECRET SECONDS-AHEAD
const { createServer } = require("node:http");
const { text } = require("node:stream/consumers");
const { Webhook } = require("../../bin/servers/node_modules/standardwebhooks");

const [address, secret, ahead] = process.argv.slice(2);
const now = Date.now;
Date.now = () => now() + ahead * 1000;

const [host, port] = address.split(":");
createServer(async (request, response) => {
  const body = await text(request);
  response.setHeader("Date", new Date(Date.now()).toUTCString());
  try {
    new Webhook(secret).verify(body, request.headers);
    response.end(request.headers["webhook-id"]);
  } catch (error) {
    response.writeHead(400).end(error.message);
  }
}).listen(Number(port), host);
