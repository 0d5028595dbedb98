// What `harness doctor` finds. Its results are shown with their time, and only while they may still hold.

import { on, request } from "./daemon.js";
import { byId, count, labelOf, setText, showRows } from "./dom.js";

const URGENCY = ["fail", "warn", "ok"];
const FRESH_MINUTES = 5;
let examinedFor = null; // the state of the daemon that the results are about
let checkedAt = null;
let isExamining = false;
let isStale = false;

/** `state` is null while another page is open. */
export function showHealth(state) {
  const subject = state && JSON.stringify([state.started, state.problems]);
  if (state && subject !== examinedFor) examine();
  examinedFor = subject;
  if (!state) return;
  const facts = {
    Address: state.url + (state.exposed ? ", open to other machines, unencrypted" : ""),
    Version: `${state.version}, process ${state.pid}`,
    Started: new Date(state.started * 1000).toLocaleString(),
    Clients: state.clients.map((each) => `${each.name} (${labelOf(each)})`).join(", ") || "none",
    Log: state.log,
  };
  showRows(byId("facts"), "fact-row", Object.entries(facts), ([name]) => name, (_row, [name, value], text) => {
    text("dt", name);
    text("dd", value);
  });
}

// One at a time: what changes meanwhile is examined after it.
async function examine() {
  isStale = true;
  if (isExamining) return;
  isExamining = byId("examine").ariaDisabled = true;
  forget("Running the checks…");
  let checks;
  while (isStale) {
    isStale = false;
    checks = await request("GET", "/api/doctor").catch((error) => error);
  }
  isExamining = byId("examine").ariaDisabled = false;
  if (checks instanceof Error) forget(`Not checked. ${checks.message}`);
  else showChecks(checks);
}

function forget(reason) {
  checkedAt = null;
  byId("checks").replaceChildren();
  setText(byId("verdict"), reason);
  showAge();
}

function showChecks(checks) {
  checks.sort((one, other) => URGENCY.indexOf(one.status) - URGENCY.indexOf(other.status));
  showRows(byId("checks"), "check-row", checks, (_check, index) => index, (row, check, text) => {
    row.querySelector(".pill").dataset.state = check.status;
    text(".pill", check.status);
    text("strong", check.check);
    text(".found", check.found);
    text("pre", check.fix ? (check.root ? "As root: " : "") + check.fix : "");
  });
  const total = (status) => checks.filter((check) => check.status === status).length;
  setText(byId("verdict"), `${total("ok")} fine, ${count(total("warn"), "warning")}, ${total("fail")} failed`);
  checkedAt = Date.now();
  showAge();
}

function showAge() {
  const minutes = checkedAt ? Math.floor((Date.now() - checkedAt) / 60_000) : 0;
  const isOld = minutes >= FRESH_MINUTES;
  const age = isOld ? `, ${count(minutes, "minute")} ago. Things may have changed since` : "";
  setText(byId("checked"), checkedAt ? `Checked at ${new Date(checkedAt).toLocaleTimeString()}${age}.` : "");
  byId("health").classList.toggle("old", isOld);
}

setInterval(showAge, 1000);
byId("examine").onclick = () => isExamining || examine();
on("lost", () => {
  examinedFor = null;
  byId("facts").replaceChildren();
  forget("Not known while the daemon does not answer.");
});
