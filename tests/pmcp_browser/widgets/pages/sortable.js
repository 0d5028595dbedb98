import Sortable from "sortablejs";

const items = (names) => [...names].map((name) => `<li id=${name} style="padding:12px">Card ${name}`).join("");
root.innerHTML = `<ul>${items("abcd")}</ul><ul>${items("xy")}</ul>`;
const forceFallback = location.search === "?pointer";
for (const list of root.children) Sortable.create(list, { group: "cards", animation: 150, forceFallback });
window.held = () => [...root.children].map((list) => [...list.children].map((each) => each.id).join(""));
