// Uses three unchanged clients, each pointed at a relay, and prints what they make of its answers.
const axios = require("axios");
const Stripe = require("stripe");

async function main([url, port]) {
  const { Octokit } = await import(require.resolve("@octokit/rest"));
  const github = new Octokit({ baseUrl: url, auth: "gh-token", log: { error() {}, warn() {}, info() {}, debug() {} } });
  const stripe = Stripe("sk_test_own", { host: new URL(url).hostname, port, protocol: "http", maxNetworkRetries: 0 });
  const calls = {
    "axios write": async () => (await axios.post(`${url}/notes`, { title: "x" })).data.title,
    "axios read": async () => (await axios.get(`${url}/notes/1`)).data.title,
    "axios refused": () => axios.patch(`${url}/notes/99`, {}),
    "octokit write": async () => (await github.issues.create({ owner: "o", repo: "r", title: "bug" })).data.title,
    "stripe write": async () => (await stripe.customers.create({ name: "Ada" })).name,
    "stripe read": async () => (await stripe.customers.retrieve("1")).name,
  };
  for (const [name, call] of Object.entries(calls)) {
    console.log(name, await call().catch((error) => `error ${error.status ?? error.statusCode}`));
  }
}

main(process.argv.slice(2));
