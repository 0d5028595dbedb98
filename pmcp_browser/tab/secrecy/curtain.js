// Runs in each new document of a tab that is being filmed. `concealing.js` lifts it.
const curtain = new CSSStyleSheet();
curtain.replaceSync(":root, :modal, :popover-open { opacity: 0 !important; transition: none !important; --pmcp-curtain: 1 }");
document.adoptedStyleSheets = [...document.adoptedStyleSheets, curtain];
