// Runs in the page's own world. It tells `effects.js` of what the page copies, as no event does.
// `sealing.js` may forbid it.

for (const name of window.Clipboard ? ["writeText", "write"] : []) {
  Clipboard.prototype[name] = new Proxy(Clipboard.prototype[name], {
    apply(original, self, values) {
      const detail = typeof values[0] === "string" ? values[0] : null;
      if (!dispatchEvent(new CustomEvent(`${CHANNEL}-copying`, { detail, cancelable: true }))) {
        return Promise.reject(new DOMException("Write permission denied.", "NotAllowedError"));
      }
      const [written, key] = [apply(original, self, values), {}];
      if (now() < armedUntil) pending.set(key, now() + ACTION_HORIZON_MS);
      // Gives the page a promise of its own, whose failure it still has to handle.
      return written.then(() => void dispatchEvent(new CustomEvent(`${CHANNEL}-copied`, { detail }))).finally(() => pending.delete(key));
    },
  });
}
