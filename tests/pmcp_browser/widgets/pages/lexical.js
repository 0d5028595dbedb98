import { registerRichText } from "@lexical/rich-text";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";

const editor = createEditor({ namespace: "test" });
root.contentEditable = true;
editor.setRootElement(root);
registerRichText(editor);
editor.update(() => $getRoot().append($createParagraphNode().append($createTextNode("old"))));
window.held = () => editor.read(() => $getRoot().getChildren().map((block) => block.getTextContent()).join("\n"));
