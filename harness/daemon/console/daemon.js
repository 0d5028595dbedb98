// The two ways to the daemon: requests, and the socket that brings its state and the frames.

const token = new URLSearchParams(location.search).get("token") ?? "";
const listeners = new Map();
let socket;
let clockOffset = 0;

/** The daemon's time in seconds. This machine's clock may differ. */
export const now = () => Date.now() / 1000 + clockOffset;

export async function request(method, path, body) {
  const response = await fetch(path, {
    method,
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

export function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live?${new URLSearchParams({ token })}`);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "state") clockOffset = message.now - Date.now() / 1000;
    tell(message);
  };
  socket.onclose = () => {
    tell({ type: "lost" });
    reconnect();
  };
}

// A socket does not say why it was refused, and browsers slow down one that keeps failing. A request does neither.
function reconnect() {
  const retry = (error) => {
    tell({ type: "lost", refusal: error.status && error.message });
    reconnect();
  };
  setTimeout(() => request("GET", "/api/approvals").then(connect, retry), 1000);
}
