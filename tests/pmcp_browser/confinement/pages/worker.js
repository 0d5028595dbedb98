const url = decodeURIComponent(location.search.slice(1));
const attempt = url.startsWith("ws") ? new WebSocket(url) : fetch(url, { mode: "no-cors" }).catch(() => {});
self.addEventListener("install", (event) => event.waitUntil(attempt));
