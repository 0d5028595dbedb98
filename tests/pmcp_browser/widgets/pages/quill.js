import Quill from "quill";
import "quill/dist/quill.core.css";

const quill = new Quill(root);
quill.setText("old");
window.held = () => quill.getText().slice(0, -1);
