import { now, request } from "./daemon.js";
import { byId, labelOf, setText, showRows, toast } from "./dom.js";

// A card that comes or moves under the pointer must not be allowed by a click meant for something else.
const SETTLE_MS = 500;
const list = byId("approvals");
let ticker;
let settling;

export function showApprovals(approvals) {
  const before = [...list.children].map((row) => row.dataset.key);
  showRows(list, "approval-row", approvals, (each) => each.id, (row, approval, text) => {
    text(".tool", approval.tool);
    text(".who", `in ${labelOf(approval)}, from ${approval.client}`);
    text(".subject", approval.subject);
    text("pre", approval.shown);
    row.dataset.expires = approval.expires;
    row.querySelector(".allow").onclick = () => answer(approval, true);
    row.querySelector(".deny").onclick = () => answer(approval, false);
  });
  if (approvals.some((each, index) => before[index] !== each.id)) holdStill();
  clearInterval(ticker);
  if (approvals.length) ticker = setInterval(tick, 1000);
  tick();
}

function holdStill() {
  list.classList.add("moving");
  clearTimeout(settling);
  settling = setTimeout(() => list.classList.remove("moving"), SETTLE_MS);
}

function tick() {
  for (const row of list.children) {
    setText(row.querySelector(".left"), `${Math.max(0, Math.round(row.dataset.expires - now()))} s`);
  }
}

function answer(approval, allow) {
  request("POST", `/api/approvals/${approval.id}`, { allow }).catch((error) =>
    toast(error.status === 409 ? "Your answer came too late: that call was already settled." : error.message),
  );
}
