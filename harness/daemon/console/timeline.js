import { byId, showRows } from "./dom.js";

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const UNFINISHED = { running: "running", asking: "waits for you", cancelled: "cancelled" };

export function showTimeline(entries, workspace) {
  const keeps = {
    all: () => true,
    here: (entry) => entry.workspace === workspace?.name,
    trouble: (entry) => entry.kind === "connection" || entry.state === "failed",
  }[byId("filter").value];
  const shown = entries.filter(keeps);
  byId("quiet").hidden = shown.length > 0;
  showRows(byId("timeline"), "timeline-row", shown, keyOf, (row, entry, text) => {
    const call = entry.kind === "call";
    row.dataset.state = call ? entry.state : "refused";
    text(".what", call ? entry.tool : `Guard ${entry.outcome} a connection`);
    text(".took", call ? (UNFINISHED[entry.state] ?? duration(entry.seconds)) : entry.count > 1 ? `×${entry.count}` : "");
    text(".detail", call ? entry.summary : `${entry.host}:${entry.port} · ${entry.reason}`);
    text(".error", entry.error ?? "");
    text(".where", `${clock.format(entry.time * 1000)} · ${entry.workspace}`);
    row.querySelector(".error").title = entry.error ?? "";
  });
}

const keyOf = (entry) => entry.id ?? [entry.workspace, entry.time, entry.host, entry.port, entry.count].join();

const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);
