import { javascript } from "@codemirror/lang-javascript";
import { basicSetup, EditorView } from "codemirror";

const height = EditorView.theme({ "&": { height: "300px" } });
const view = new EditorView({ doc: "old", extensions: [basicSetup, javascript(), height], parent: root });
window.held = () => view.state.doc.toString();
