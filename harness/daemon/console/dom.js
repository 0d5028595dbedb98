// Everything that is shown goes through textContent, so titles and addresses from pages stay text.

// Two teams may each have a workspace of one name.
export const labelOf = ({ team, workspace, name }) => (team ? `${team}/` : "") + (workspace ?? name);

export const byId = (id) => document.getElementById(id);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** For our own sentences, in which a command stands between backquotes. */
export function setProse(element, text) {
  if (element.textContent === text.replaceAll("`", "")) return;
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  element.replaceChildren(...text.split("`").map((part, index) => (index % 2 ? code(part) : part)));
}

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** Show `items` as rows of a template. A row that stays keeps its element, and so its focus and selection. */
export function showRows(list, template, items, keyOf, fill) {
  const rows = new Map([...list.children].map((row) => [row.dataset.key, row]));
  const keys = items.map((item, index) => String(keyOf(item, index)));
  const wanted = new Set(keys);
  for (const [key, row] of rows) if (!wanted.has(key)) row.remove();
  items.forEach((item, index) => {
    const row = rows.get(keys[index]) ?? byId(template).content.firstElementChild.cloneNode(true);
    row.dataset.key = keys[index];
    fill(row, item, (selector, text) => setText(row.querySelector(selector), text));
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
}

let toastTimer;

export function toast(text) {
  setText(byId("toast"), text);
  byId("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), 7000);
}

/** A modal question. It stays open, with the reason, if `act` fails. With `value` it asks for text. */
export function ask({ title, text, detail = "", yes, value, danger, act, after }) {
  const dialog = byId("question");
  const input = byId("question-input");
  setText(byId("question-title"), title);
  setText(byId("question-text"), text);
  setText(byId("question-detail"), detail);
  setText(byId("question-error"), "");
  setText(byId("question-yes"), yes);
  byId("question-yes").className = danger ? "danger" : "primary";
  input.hidden = value === undefined;
  input.value = value ?? "";
  byId("question-no").onclick = () => dialog.close();
  let isActing = false;
  dialog.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    if (isActing) return;
    isActing = true;
    try {
      await act(input.value.trim());
      dialog.close();
      after?.();
    } catch (error) {
      setText(byId("question-error"), error.message);
    }
    isActing = false;
  };
  dialog.showModal();
  input.select();
}
