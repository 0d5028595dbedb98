// Records events as "type:id" in `log`. collect() takes them from this frame and all below it.
var log = [];
for (const type of "mousedown mouseup click dblclick auxclick contextmenu keydown input change submit".split(" ")) {
  document.addEventListener(type, (event) => log.push(`${type}:${event.composedPath()[0].id}`), true);
}

async function collect() {
  const ask = (_, index) =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = (event) => resolve(event.data);
      frames[index].postMessage("collect", "*", [port2]);
    });
  return [log.splice(0), ...(await Promise.all(Array.from({ length: frames.length }, ask)))].flat();
}

addEventListener("message", async (event) => event.ports[0]?.postMessage(await collect()));
