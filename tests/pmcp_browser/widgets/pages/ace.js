import ace from "ace-builds";
import "ace-builds/src-noconflict/mode-javascript.js";

root.style.height = "300px";
const editor = ace.edit(root, { value: "old", mode: "ace/mode/javascript", useWorker: false });
window.held = () => editor.getValue();
