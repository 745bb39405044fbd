const { network, inspectedWindow } = chrome.devtools;

network.onRequestFinished.addListener(({ request }) => {
  if (request.url.endsWith("/finished")) {
    network.getHAR((log) => fetch(new URL("/har", request.url), { method: "POST", mode: "no-cors", body: JSON.stringify({ log }, null, 2) }));
  }
});

// The page waits for this, since the tools record nothing from before they opened.
const starting = setInterval(() => inspectedWindow.eval("globalThis.start?.()", (started) => started && clearInterval(starting)), 100);
