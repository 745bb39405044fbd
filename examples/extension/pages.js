import { connect } from "./outbox.js";

export const SERVER = "http://localhost:3000";

/** Rejects with an error whose message says what to run, if Outbox is missing or has not allowed this extension. */
export const outbox = connect({ backends: [SERVER] });

export async function save({ url, title }) {
  const item = await (await outbox).send(`${SERVER}/pages`, { json: { url, title }, label: title });
  await updateBadge();
  return item;
}

export async function updateBadge() {
  const { waiting, attention } = await (await outbox).status();
  await chrome.action.setBadgeText({ text: String(waiting + attention || "") });
  await chrome.action.setBadgeBackgroundColor({ color: attention > 0 ? "#d32f2f" : "#1976d2" });
}
