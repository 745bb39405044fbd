import { outbox, updateBadge } from "./pages.js";

// The browser starts this at its own start only if something listens for that.
chrome.runtime.onStartup.addListener(() => {});

outbox.then(
  (box) => {
    // This also hears of what happened while the browser was closed.
    box.watch(({ type, item }) => Promise.all([
      chrome.action.setTitle({ title: `${item.label}: ${type}` }),
      updateBadge(),
    ]));
    return updateBadge();
  },
  () => chrome.action.setBadgeText({ text: "!" }), // the popup says why
);
