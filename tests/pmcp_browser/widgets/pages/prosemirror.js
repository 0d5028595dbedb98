import { exampleSetup } from "prosemirror-example-setup";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";

const doc = schema.node("doc", null, [schema.node("paragraph", null, [schema.text("old")])]);
const view = new EditorView(root, { state: EditorState.create({ doc, plugins: exampleSetup({ schema, menuBar: false }) }) });
window.held = () => view.state.doc.content.content.map((block) => block.textContent).join("\n");
