// Buttons that change what lies under the pointer or has the focus, where a second press would do something else.

let hasActed = false;

/** `act` runs once for a double click or a held key. The rest of that gesture reaches nothing on the page. */
export function onceClick(button, act) {
  button.onclick = (event) => {
    if (event.detail > 1) return;
    hasActed = true;
    act();
  };
}

function swallowRepeats(event) {
  if (event.type === "keydown" ? event.repeat : event.detail > 1) {
    if (!hasActed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (event.type.endsWith("down")) {
    hasActed = false;
  }
}

for (const type of ["keydown", "mousedown", "mouseup", "click"]) addEventListener(type, swallowRepeats, true);
