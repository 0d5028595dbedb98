// Tells the server what is typed into password fields, so that it can be masked in requests and logs.

const documentKey = Math.random();

addEventListener(
  "input",
  (event) => {
    const field = focusedElement() ?? event.target;
    if (event.isTrusted && isPassword(field) && !sealed.has(field)) window.tellPassword(JSON.stringify([`${documentKey} ${idOf(field)}`, field.value.slice(0, 1000)]));
  },
  true,
);
