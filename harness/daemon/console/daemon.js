// The two ways to the daemon: requests, and the socket that brings its state and the frames.

const token = new URLSearchParams(location.search).get("token") ?? "";
// By this the daemon knows the page again after a lost connection.
const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
// The daemon sends a beat each second.
const SILENCE_MS = 6000;
const listeners = new Map();
let socket, silence;
let lastNumber = 0;
// What was sent with a number, and is not known to have arrived.
let unconfirmed = [];
let clockOffset = 0;

/** The daemon's time in seconds. This machine's clock may differ. */
export const now = () => Date.now() / 1000 + clockOffset;

export async function request(method, path, body, signal) {
  const response = await fetch(path, {
    method,
    signal,
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The daemon does not answer.")));
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/** `type` is that of a message, or "lost". */
export function on(type, listener) {
  listeners.set(type, [...(listeners.get(type) ?? []), listener]);
}

const tell = (message) => listeners.get(message.type)?.forEach((listener) => listener(message));

export function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** If the connection is lost meanwhile, it is sent again on the next. Gives its number. */
export function sendSurely(message) {
  unconfirmed.push({ ...message, number: ++lastNumber });
  send(unconfirmed.at(-1));
  return lastNumber;
}

export function connect() {
  const query = new URLSearchParams({ token, console: id });
  let isNew = true;
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live?${query}`);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    expectMessage();
    if (message.type === "beat") {
      unconfirmed = unconfirmed.filter(({ number }) => number > message.received);
      send({ type: "beat" });
    } else if (message.type === "state") {
      clockOffset = message.now - Date.now() / 1000;
      if (isNew && message.yours.length) unconfirmed.forEach(send);
      else if (isNew) unconfirmed = [];
      isNew = false;
    }
    tell(message);
  };
  socket.onclose = lose;
  expectMessage();
}

function expectMessage() {
  clearTimeout(silence);
  silence = setTimeout(lose, SILENCE_MS);
}

function lose() {
  clearTimeout(silence);
  socket.onmessage = socket.onclose = null;
  socket.close(4000); // with a usual code, the daemon would hand back
  tell({ type: "lost" });
  reconnect();
}

// A socket does not say why it was refused, and browsers slow down one that keeps failing. A request does neither.
function reconnect() {
  const retry = (error) => {
    tell({ type: "lost", refusal: error.status && error.message });
    reconnect();
  };
  setTimeout(() => request("GET", "/api/approvals", undefined, AbortSignal.timeout(SILENCE_MS)).then(connect, retry), 1000);
}
