import { useState } from "react";
import { createRoot } from "react-dom/client";
import Select from "react-select";
import { List } from "react-window";

const FRUITS = ["Apple", "Banana", "Cherry"].map((label) => ({ label, value: label }));

function Row({ index, style, pick }) {
  return <div style={style}><button onClick={() => pick(index)}>Row {index}</button></div>;
}

function App() {
  const [state, setState] = useState({ name: "old", notes: "old", day: "", level: "0", size: "S", gift: false });
  const set = (key, value) => setState((old) => ({ ...old, [key]: value }));
  const bound = (key) => ({ id: key, value: state[key], onChange: (event) => set(key, event.target.value) });
  window.held = () => state;
  return (
    <>
      <input {...bound("name")} />
      <textarea {...bound("notes")} />
      <input type="date" {...bound("day")} />
      <input type="range" {...bound("level")} />
      <select {...bound("size")}><option>S</option><option>M</option></select>
      <input id="gift" type="checkbox" checked={state.gift} onChange={(event) => set("gift", event.target.checked)} />
      <input id="fixed" value="fixed" onChange={() => {}} />
      <input id="late" value={state.late ?? ""} onChange={({ target: { value } }) => setTimeout(() => set("late", value), 20)} />
      <Select aria-label="Fruit" options={FRUITS} onChange={({ value }) => set("fruit", value)} />
      <List rowComponent={Row} rowCount={5000} rowHeight={30} rowProps={{ pick: (row) => set("row", row) }} style={{ height: 300 }} />
    </>
  );
}

createRoot(root).render(<App />);
