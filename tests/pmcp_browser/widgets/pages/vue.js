import { createApp, reactive } from "vue/dist/vue.esm-bundler.js";

const state = reactive({ name: "old", notes: "old", day: "", level: "0", size: "S", gift: false });
window.held = () => state;

createApp({
  setup: () => ({ state }),
  template: `
    <input id="name" v-model.lazy="state.name">
    <textarea id="notes" v-model="state.notes" />
    <input id="day" type="date" v-model="state.day">
    <input id="level" type="range" v-model="state.level">
    <select id="size" v-model="state.size"><option>S</option><option>M</option></select>
    <input id="gift" type="checkbox" v-model="state.gift">`,
}).mount(root);
