// A shop with the planted bugs that docs/debugging.md finds.
import { discountOf } from "./coupons.js";

const element = (id) => document.getElementById(id);

fetch("/api/items")
  .then((answer) => answer.json())
  .then((items) => {
    element("items").append(...items.map(({ name }) => Object.assign(document.createElement("li"), { textContent: name })));
    element("cheapest").textContent = `From ${Math.min(...items.map(({ price }) => price))} euros`;
  });

element("order").onclick = () => fetch("/api/order", { method: "POST", body: JSON.stringify({ item: "Bolt" }) });
element("coupon").onclick = () => (element("cheapest").textContent = discountOf("SPRING"));
