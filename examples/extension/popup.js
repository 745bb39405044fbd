import { outbox, save, updateBadge } from "./pages.js";

const element = (id) => document.getElementById(id);
const complain = (error) => (element("summary").textContent = error.message);

async function draw() {
  const box = await outbox;
  element("summary").textContent = (await box.status()).summary;
  element("items").replaceChildren(...(await box.list()).map((item) => {
    const row = document.createElement("li");
    row.append(`${item.label}: ${item.detail} `);
    if (item.state === "failed" || item.state === "paused") {
      const retry = row.appendChild(document.createElement("button"));
      retry.textContent = "Retry";
      retry.onclick = () => box.retry(item).then(updateBadge).then(draw).catch(complain);
    }
    return row;
  }));
}

element("save").onclick = async () => {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  await save(tab).then(draw).catch(complain);
};

outbox.then((box) => box.watch(draw, { since: "now" })).then(draw).catch(complain);
