// The activity log, newest first. The daemon filters it, so that nothing hides behind what came later.

import { request } from "./daemon.js";
import { byId, setText, showRows } from "./dom.js";

const PAGE = 100;
const REST_MS = 250;
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const TONES = { refused: "refused", dropped: "refused", invalid: "failed", interrupted: "failed" };
const NOT_LISTED = new Set(["format", "story", "workspace_id"]);

// `entries` match `query`. `seen` is the state of the log that they were last fetched for.
let [entries, query, hasOlder, seen, workspace] = [[], "", false, "", undefined];
let [isFetching, isStale] = [false, false];

export function showTimeline(state, current) {
  workspace = current;
  const now = JSON.stringify([state.log_id, state.timeline, wanted()]);
  if (now !== seen) refresh();
  seen = now;
}

function wanted() {
  const asked = { show: byId("filter").value, find: byId("find").value.trim() };
  if (byId("scope").value === "here" && workspace) asked.workspace = workspace.id;
  if (byId("day").value) {
    const day = new Date(`${byId("day").value}T00:00`);
    asked.since = day / 1000;
    asked.until = day.setDate(day.getDate() + 1) / 1000;
  }
  return String(new URLSearchParams(asked));
}

// One request at a time: what changes meanwhile is fetched after it.
async function refresh() {
  isStale = true;
  if (isFetching) return;
  isFetching = true;
  while (isStale) {
    isStale = false;
    await fetchPage();
    await new Promise((resolve) => setTimeout(resolve, REST_MS));
  }
  isFetching = false;
}

async function fetchPage(before) {
  const asked = wanted();
  let page;
  try {
    page = await request("GET", `/api/log?${asked}&limit=${PAGE}${before ? `&before=${before}` : ""}`);
  } catch (error) {
    return say(error.message);
  }
  if (asked !== wanted() || (before && asked !== query)) return;
  // New entries have pushed the oldest off the list meanwhile, so this page would leave a gap.
  if (before && before !== entries.at(-1)?.id) return hasOlder && fetchPage(entries.at(-1).id);
  const last = page.entries.at(-1)?.id;
  // The older pages stay, unless so much has come that there would be a gap above them.
  const older = !before && page.more && asked === query && entries[0]?.id >= last ? entries.filter(({ id }) => id < last) : [];
  const all = before ? [...entries, ...page.entries] : [...page.entries, ...older];
  // No more than the person has asked for, however long the console stays open.
  entries = before ? all : all.slice(0, Math.max(PAGE, entries.length));
  hasOlder = entries.length < all.length || (older.length ? hasOlder : page.more);
  query = asked;
  show();
}

function say(text) {
  setText(byId("quiet"), text);
  byId("quiet").hidden = !text;
}

function show() {
  const isFiltered = query !== "show=all&find=";
  say(entries.length ? "" : isFiltered ? "Nothing matches." : "Calls, refused connections and what people do appear here.");
  byId("older").hidden = !hasOlder;
  let lastDay;
  showRows(byId("timeline"), "timeline-row", entries, ({ id }) => id, (row, entry, text) => {
    const day = calendar.format(entry.time * 1000);
    text(".day", day === lastDay ? "" : day);
    lastDay = day;
    row.dataset.state = entry.kind === "admin" ? "taken over" : (TONES[entry.outcome] ?? entry.outcome);
    text(".story", entry.story);
    text(".took", entry.seconds == null ? "" : duration(entry.seconds));
    text(".where", [clock.format(entry.time * 1000), entry.team, entry.workspace, entry.tool].filter(Boolean).join(" · "));
    const details = row.querySelector("details");
    details.ontoggle = () => details.open && showFacts(details, entry);
    details.ontoggle();
  });
}

function showFacts(details, entry) {
  const whole = { ...entry, time: `${calendar.format(entry.time * 1000)}, ${clock.format(entry.time * 1000)}` };
  const facts = Object.entries(whole).filter(([key, value]) => !NOT_LISTED.has(key) && value !== null && !isEmpty(value));
  showRows(details.querySelector("dl"), "fact-row", facts, ([key]) => key, (_, [key, value], text) => {
    text("dt", key.replace("_", " "));
    text("dd", typeof value === "object" ? JSON.stringify(value, null, 1) : String(value));
  });
}

const isEmpty = (value) => typeof value === "object" && !Object.keys(value).length;

const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

byId("log-search").oninput = byId("scope").onchange = refresh;
byId("log-search").onsubmit = (event) => event.preventDefault();
byId("older").onclick = () => fetchPage(entries.at(-1).id);
