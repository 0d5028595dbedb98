// Each route connects to the `target` of the query, with ROUTE replaced by its own name.
const target = new URLSearchParams(location.search).get("target");
const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
const inWorker = (url) => `worker.js?${encodeURIComponent(url)}`;
const asSocket = (url) => url.replace("http", "ws");
const via = (url) => `/redirect?${url}`;

const routes = {
  fetch: (url) => fetch(url, { mode: "no-cors", method: "POST" }),
  beacon: (url) => navigator.sendBeacon(url),
  events: (url) => new EventSource(url),
  image: (src) => add("img", { src }),
  script: (src) => add("script", { src }),
  style: (href) => add("link", { rel: "stylesheet", href }),
  prefetch: (href) => add("link", { rel: "prefetch", href }),
  video: (src) => add("video", { src }),
  object: (data) => add("object", { data }),
  frame: (src) => add("iframe", { src }),
  "sandboxed-frame": (url) => add("iframe", { sandbox: "", srcdoc: `<img src="${url}">` }),
  "data-frame": (url) => add("iframe", { src: `data:text/html,<img src="${url}">` }),
  form(action) {
    add("iframe", { name: "result" });
    add("form", { action, method: "post", target: "result" }).submit();
  },
  redirect: (url) => add("img", { src: via(url) }),
  "frame-redirect": (url) => add("iframe", { src: via(url) }),
  popup: (url) => open(url),
  "popup-noopener": (url) => open(url, "", "noopener"),
  websocket: (url) => new WebSocket(asSocket(url)),
  worker: (url) => new Worker(inWorker(url)),
  "worker-websocket": (url) => new Worker(inWorker(asSocket(url))),
  "shared-worker": (url) => new SharedWorker(inWorker(url)),
  "service-worker": (url) => navigator.serviceWorker.register(inWorker(url), { scope: `/${Math.random()}/` }),
};

// Where there is no secure context, there is no service worker.
if (!isSecureContext) delete routes["service-worker"];

async function take(name) {
  await routes[name](target.replaceAll("ROUTE", name));
}

function takeAll() {
  for (const name in routes) take(name).catch(() => {});
  return Object.keys(routes).join(" ");
}

// These would go around a proxy, by UDP or by TCP of their own.
async function callOut(endpoints) {
  const login = { username: "a", credential: "b" };
  const iceServers = endpoints.flatMap((endpoint) => [
    { urls: `stun:${endpoint}` },
    { urls: [`turn:${endpoint}`, `turn:${endpoint}?transport=tcp`], ...login },
  ]);
  const peer = (window.kept = new RTCPeerConnection({ iceServers }));
  peer.createDataChannel("data");
  const candidates = [];
  const gathered = new Promise((done) => {
    peer.onicecandidate = ({ candidate }) => (candidate ? candidates.push(candidate.candidate) : done());
    setTimeout(done, 3000);
  });
  await peer.setLocalDescription();
  const transports = endpoints.map((endpoint) => new WebTransport(`https://${endpoint}/`).ready);
  await Promise.race([Promise.allSettled(transports), new Promise((done) => setTimeout(done, 3000))]);
  await gathered;
  return `${candidates.length} candidates`;
}
