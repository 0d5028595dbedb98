// What a tab asks of the person and its picture does not show: a dialog, a file, or a choice from a list.

import { on } from "./daemon.js";
import { byId, setText } from "./dom.js";

const PIECE_BYTES = 256 * 1024;
const MAX_ROWS = 10;
const KINDS = {
  alert: { title: "The page says", no: null },
  confirm: { title: "The page asks" },
  prompt: { title: "The page asks" },
  "leave-page": { title: "Leave this page?", yes: "Leave", no: "Stay" },
  "sign-in": { title: "Sign in", yes: "Sign in", text: (site) => `This site asks for a user name and a password: ${site}` },
  file: { title: "The page asks for a file", yes: "Send", text: () => "It gets only what you choose here, from your own machine." },
  folder: { title: "The page asked for a folder, or a place to save", no: null, text: () => "The console cannot answer that, so it was cancelled." },
  select: { title: "Choose an option", yes: "Choose" },
  value: { title: "Choose a value", yes: "Set" },
};

const box = byId("page-dialog");
let shown = null;
let perform = null;
// The piece of a file that is on its way.
let piece = null;

/** `newPerform` is false for a person who only watches. */
export function showPageDialog(dialog, newPerform) {
  const isAsBefore = dialog?.id === shown?.id && Boolean(newPerform) === Boolean(perform);
  [shown, perform] = [dialog, newPerform];
  if (isAsBefore) return;
  const hadFocus = box.contains(document.activeElement);
  // A form of its own for each, so that nothing typed into one is left for the next.
  box.replaceChildren(...(dialog ? [formFor(dialog)] : []));
  box.hidden = !dialog;
  piece?.settle(false);
  if (!dialog) return void (hadFocus && byId("keys").focus());
  for (const control of box.firstChild.elements) control.disabled = !perform;
  setText(byId("page-dialog-status"), perform ? "" : "Take over to answer.");
  // Not from a field in which the person is typing something else.
  if (!document.activeElement.matches("input, select, textarea:not(#keys)")) focusPageDialog();
}

/** False if there is none to answer. */
export function focusPageDialog() {
  const first = box.querySelector(":is(input, select):enabled") ?? box.querySelector("[name=yes]:enabled");
  first?.focus();
  first?.select?.();
  return Boolean(first);
}

function formFor(dialog) {
  const kind = Object.hasOwn(KINDS, dialog.kind) ? dialog.kind : "value";
  const { title, yes = "OK", no = "Cancel", text = String } = KINDS[kind];
  const form = byId("page-dialog-form").content.firstElementChild.cloneNode(true);
  for (const part of form.querySelectorAll("[data-for]")) if (!part.dataset.for.split(" ").includes(kind)) part.remove();
  const fields = form.elements;
  setText(form.querySelector("h2"), title);
  setText(form.querySelector("p"), text(dialog.message));
  setText(fields.yes, yes);
  setText(fields.no, no ?? "");
  fields.no.hidden = !no;
  if (kind === "value") fields.answer.type = dialog.kind;
  if (fields.answer) fields.answer.value = dialog.default;
  if (fields.files) fields.files.multiple = dialog.multiple;
  if (fields.choice) fillList(fields.choice, dialog);

  const send = (gesture) => perform && shown?.id === dialog.id && perform({ ...gesture, dialog: dialog.id });
  let isAnswered = false;
  function answer(gesture) {
    if (isAnswered || !send(gesture)) return;
    isAnswered = true;
    if (fields.password) fields.password.value = "";
    byId("keys").focus();
  }
  fields.no.onclick = () => answer({ kind: "dismiss" });
  form.onkeydown = (event) => {
    if (event.key === "Escape") answer({ kind: "dismiss" });
    else if (event.key === "Enter" && event.repeat) event.preventDefault(); // still down from what opened this
    else if (event.key === "Enter" && event.target === fields.choice) {
      event.preventDefault();
      form.requestSubmit();
    }
  };
  form.addEventListener("click", ({ target }) => target.matches("option:enabled") && form.requestSubmit());
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (fields.files && !(await sendFiles(fields, send))) return;
    if (fields.choice) return answer(fields.choice.value ? { kind: "accept", index: Number(fields.choice.value) } : { kind: "dismiss" });
    answer({ kind: "accept", text: (fields.password ?? fields.answer)?.value ?? "", username: fields.username?.value });
  };
  return form;
}

function fillList(list, { options, default: chosen }) {
  let parent = list;
  for (const { index, label, group, disabled } of options) {
    if (group !== (parent.label ?? "")) {
      parent = group ? list.appendChild(Object.assign(document.createElement("optgroup"), { label: group })) : list;
    }
    parent.append(Object.assign(new Option(label || "(empty)", index), { disabled }));
  }
  list.size = Math.max(2, Math.min(MAX_ROWS, list.querySelectorAll("*").length));
  list.value = chosen;
}

/** True once all have arrived whole. */
async function sendFiles({ files: { files }, yes }, send) {
  const status = byId("page-dialog-status");
  if (yes.ariaDisabled) return false;
  setText(status, files.length ? "" : "Choose a file first.");
  yes.ariaDisabled = true;
  try {
    for (const [index, file] of [...files].entries()) {
      for (let offset = 0; !offset || offset < file.size; offset += PIECE_BYTES) {
        setText(status, `Sending ${file.name}: ${Math.floor((100 * offset) / (file.size || 1))}%`);
        const data = await base64Of(file.slice(offset, offset + PIECE_BYTES));
        const number = send({ kind: "file", text: file.name, index, offset, data });
        if (!number || !(await new Promise((settle) => (piece = { number, settle })))) throw new Error("It did not arrive.");
      }
    }
    return files.length > 0;
  } catch (error) {
    setText(status, `Nothing was given to the page. ${error.message}`);
    return false;
  } finally {
    yes.ariaDisabled = null;
  }
}

const base64Of = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

on("done", ({ number }) => piece?.number === number && piece.settle(true));
on("error", ({ number }) => number && piece?.number === number && piece.settle(false));
