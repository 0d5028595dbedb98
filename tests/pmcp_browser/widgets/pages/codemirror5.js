import CodeMirror from "codemirror5";
import "codemirror5/addon/edit/closebrackets.js";
import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/javascript/javascript.js";

const editor = CodeMirror(root, { value: "old", mode: "javascript", autoCloseBrackets: true, lineNumbers: true });
window.held = () => editor.getValue();
