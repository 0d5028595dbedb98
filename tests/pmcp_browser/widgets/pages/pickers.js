import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";
import IMask from "imask";

root.innerHTML = "<input id=phone><input id=typed><input id=picked>";
const mask = IMask(phone, { mask: "(000) 000-0000", lazy: false });
const pickers = [flatpickr(typed, { allowInput: true }), flatpickr(picked, { defaultDate: "2026-03-01" })];
window.held = () => [mask.unmaskedValue, ...pickers.map((each) => each.selectedDates[0]?.getDate())];
