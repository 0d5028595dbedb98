// The console's frame: which page is open, the list of workspaces, and the link to the daemon.

import { showApprovals } from "./approvals.js";
import { connect, on, request, send } from "./daemon.js";
import { ask, byId, count, labelOf, setProse, setText, showRows, toast } from "./dom.js";
import { showHealth } from "./health.js";
import { followSettings } from "./settings.js";
import { showTimeline } from "./timeline.js";
import { showView } from "./view.js";

const THEMES = ["system", "light", "dark"];
const MODES = { auto: "", ask: "asks first", "read-only": "read-only" };
let state, workspace;

function render() {
  if (!state) return;
  const asked = location.hash.slice(1);
  const withId = (id) => state.workspaces.find((each) => each.id === id);
  if (workspace && !withId(workspace.id)) toast(`The workspace ${labelOf(workspace)} was deleted.`);
  workspace = withId(asked) ?? withId(workspace?.id) ?? state.workspaces.find((each) => each.last_used);
  const page = ["health", "settings"].includes(asked) ? asked : workspace ? "workspace" : "welcome";
  for (const id of ["welcome", "workspace", "health", "settings"]) byId(id).hidden = id !== page;
  for (const id of ["health", "settings"]) byId(`${id}-link`).ariaCurrent = id === page ? "page" : null;

  showRows(byId("workspaces"), "workspace-row", state.workspaces, (each) => each.id, (row, each, text) => {
    const link = row.firstElementChild;
    link.href = `#${each.id}`;
    link.title = `${labelOf(each)}: ${each.state}`;
    link.ariaCurrent = page === "workspace" && each === workspace ? "page" : null;
    link.dataset.state = isAsking(each) ? "asking" : each.state;
    text(".name", labelOf(each));
    text(".count", each.tabs.length ? count(each.tabs.length, "tab") : "");
  });
  if (page === "workspace") showHeading();
  showHealth(page === "health" ? state : null);
  showView(state, page === "workspace" ? workspace : null);
  showApprovals(state);
  showTimeline(state, workspace);
  showProblems([...state.problems, ...(workspace?.problems ?? [])]);
  setText(byId("endpoint"), state.url);
  setText(byId("about"), [`v${state.version}`, count(state.clients.length, "client"), MODES[state.mode]].filter(Boolean).join(" · "));
}

const isAsking = (each) => [...state.approvals, ...state.help_requests].some((card) => !card.taken_over && labelOf(card) === labelOf(each));
const clientsOf = (each) => state.clients.filter((client) => labelOf(client) === labelOf(each));

function whoIsIn(each) {
  const clients = clientsOf(each).map(({ name, address }) => `${name} (${address})`);
  return clients.length ? `Connected now: ${clients.join(", ")}.` : "No client is connected.";
}

function showHeading() {
  setText(byId("name"), labelOf(workspace));
  setText(byId("state"), isAsking(workspace) ? "waiting for you" : workspace.state);
  byId("state").dataset.state = isAsking(workspace) ? "asking" : workspace.state;
  const names = clientsOf(workspace).map((client) => client.name);
  setText(byId("clients"), [...new Set(names)].join(", ") || "no client");
}

function showProblems(problems) {
  showRows(byId("problems"), "problem-row", problems, String, setProse);
}

function showLink(up) {
  setText(byId("link"), up ? "Connected" : "Reconnecting…");
  byId("link-dot").dataset.state = up ? "idle" : "failed";
  document.body.classList.toggle("lost", !up);
}

function applyTheme(theme) {
  localStorage.theme = document.documentElement.dataset.theme = theme;
  setText(byId("theme"), `Theme: ${theme}`);
}

function navigated() {
  followSettings(location.hash === "#settings");
  render();
  // A person who has moved on to another workspace must not leave this one's agent waiting.
  if (state?.yours.some((id) => id !== workspace?.id)) send({ type: "release" });
}

byId("rename").onclick = () => {
  const { id, name } = workspace;
  ask({
    title: `Rename ${labelOf(workspace)}`,
    text: "Its clients keep it, and are told the new name. A new client that asks for the old name gets a new, empty workspace.",
    detail: whoIsIn(workspace),
    yes: "Rename",
    value: name,
    act: (newName) => request("PATCH", `/api/workspaces/${id}`, { name: newName }),
  });
};
byId("delete").onclick = () => {
  const { id } = workspace;
  ask({
    title: `Delete ${labelOf(workspace)}?`,
    text: "Its tabs, logins and downloads are removed for good, and any running call is stopped. Each of its clients is told.",
    detail: whoIsIn(workspace),
    yes: "Delete",
    danger: true,
    act: () => request("DELETE", `/api/workspaces/${id}`, { force: true }),
    // Not back to the button, which is now another workspace's.
    after: () => byId("page").focus(),
  });
};
byId("theme").onclick = () => applyTheme(THEMES[(THEMES.indexOf(localStorage.theme) + 1) % THEMES.length]);
byId("skip-to-page").onclick = () => byId("page").focus();
byId("skip-to-timeline").onclick = () => byId("find").focus();
addEventListener("hashchange", () => {
  navigated();
  byId("page").focus({ preventScroll: true });
});

on("state", (message) => {
  state = message;
  showLink(true);
  render();
});
on("error", ({ error }) => toast(error));
on("lost", ({ refusal }) => {
  showLink(false);
  showApprovals();
  showProblems([refusal || "The daemon does not answer. This page will reconnect; `harness daemon start` starts it."]);
});

applyTheme(THEMES.includes(localStorage.theme) ? localStorage.theme : "system");
navigated();
connect();
