import { editor as monaco } from "monaco-editor/editor.js";
import "monaco-editor/features/clipboard/register.js";
import "monaco-editor/features/dropOrPasteInto/register.js";
import "monaco-editor/features/indentation/register.js";
import "monaco-editor/features/suggest/register.js";
import "monaco-editor/languages/definitions/java/register.js";

// A worker that never answers: editing needs none.
window.MonacoEnvironment = { getWorker: () => new Worker(URL.createObjectURL(new Blob([]))) };
root.style.height = "300px";
const editor = monaco.create(root, { value: "old", language: "java" });
window.held = () => editor.getValue();
