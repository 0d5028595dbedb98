import { request } from "./daemon.js";
import { byId, count, setText, showRows } from "./dom.js";

const URGENCY = ["fail", "warn", "ok"];
let examined = false;

export function showHealth(state) {
  const facts = {
    Address: state.url + (state.exposed ? ", open to other machines, unencrypted" : ""),
    Version: `${state.version}, process ${state.pid}`,
    Started: new Date(state.started * 1000).toLocaleString(),
    Clients: state.clients.map((each) => `${each.name} (${each.workspace})`).join(", ") || "none",
    Log: state.log,
  };
  showRows(byId("facts"), "fact-row", Object.entries(facts), ([name]) => name, (_row, [name, value], text) => {
    text("dt", name);
    text("dd", value);
  });
  if (!examined) examine();
}

async function examine() {
  examined = true;
  byId("examine").disabled = true;
  setText(byId("verdict"), "Trying things out…");
  try {
    const checks = await request("GET", "/api/doctor");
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
  } catch (error) {
    setText(byId("verdict"), error.message);
  }
  byId("examine").disabled = false;
}

byId("examine").onclick = examine;
