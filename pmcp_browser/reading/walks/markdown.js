// The main text of a page as Markdown. It shares the snapshot's walk, and so its sense of what can be seen.

const AROUND_THE_TEXT =
  "nav, [role=navigation], [role=banner], [role=contentinfo], [role=search], " +
  ":is(header, footer, aside):not(:is(article, main, section, [role=main]) *)";
const PARAGRAPHS = words("p pre table blockquote ul ol dl figure h1 h2 h3 h4 h5 h6");
const BLOCKS = [...PARAGRAPHS].join();
const EMPHASIS = new Map(Object.entries({ strong: "**", b: "**", em: "*", i: "*", code: "`" }));

// The checkbox, radio or switch whose state this box shows.
function toggleDrawnBy({ element, tag, role }) {
  if (isToggle(element) || /^(checkbox|radio|switch)$/.test(role ?? "")) return element;
  const field = tag === "label" ? element.control : fieldBehind(element);
  if (!isToggle(field)) return null;
  return tag !== "label" || !(isSeen(field) || widgetOf(field)) ? field : null;
}

class Markdown extends Walk {
  frames = [];
  inCode = false;
  isFirstRow = true;

  // With `trims`, menus, headers and footers are left out.
  constructor(limit, trims) {
    super(limit);
    this.trims = trims;
  }

  seen(box) {
    const { element, tag } = box;
    if (this.trims && box.display !== "inline" && matches(element, AROUND_THE_TEXT)) return;
    const spaced = PARAGRAPHS.has(tag) && !this.out.indent && !this.inCode;
    if (spaced) this.out.blankLine();
    if (tag === "table") this.isFirstRow = true;
    super.seen(box);
    if (spaced) this.out.blankLine();
  }

  putRow(cells, rest) {
    const row = (parts) => `| ${parts.join(" | ")} |`;
    const all = rest ? [rest, ...cells] : cells;
    this.out.putAll(this.isFirstRow ? [row(all), row(all.map(() => "---"))] : [row(all)]);
    this.isFirstRow = false;
  }

  content(box) {
    const { element, tag, style, view } = box;
    const toggle = toggleDrawnBy(box);
    if (frameIds.has(element)) {
      if (showsBox(element, style, view)) this.out.control(this.frames.push({ frame: frameIds.get(element) }) - 1);
    } else if (tag === "img" || tag === "svg" || box.role === "img" || (tag === "i" && !firstChildOf(element))) {
      if (!this.picture(box)) this.tick(box);
      super.content(box);
    } else if (toggle && showsBox(element, style, view)) {
      this.out.text({ true: " [x] ", mixed: " [-] " }[checkedState(toggle)] ?? " [ ] ");
      super.content(box);
    } else if (this.inCode) {
      super.content(box);
    } else if (tag === "pre") {
      this.code(box);
    } else if (tag === "blockquote") {
      this.out.putAll(this.block(box), "> ");
    } else if (tag === "a" && /^(https?|mailto):/.test(element.href) && !attr(element, "href").startsWith("#")) {
      this.link(box);
    } else if (EMPHASIS.has(tag) && !findIn(element, `${BLOCKS}, div, br`)) {
      this.wrap(box, EMPHASIS.get(tag), EMPHASIS.get(tag));
    } else {
      super.content(box);
    }
  }

  block(box) {
    const lines = this.aside(() => this.children(box));
    while (lines.at(-1) === "") lines.pop();
    return lines;
  }

  code(box) {
    this.inCode = true;
    const lines = this.block(box);
    this.inCode = false;
    const longest = (lines.join("\n").match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
    const fence = "`".repeat(longest + 1);
    if (lines.length) this.out.putAll([fence, ...lines, fence]);
  }

  link(box) {
    const address = concealed(box.element.href).slice(0, 2000).replace(/[() ]/g, (each) => `%${each.charCodeAt(0).toString(16)}`);
    if (!findIn(box.element, BLOCKS)) return this.wrap(box, "[", `](${address})`);
    const lines = this.block(box);
    if (lines.length) this.out.putAll([...lines, `<${address}>`]);
  }

  wrap(box, before, after) {
    const text = this.oneLine(() => this.children(box));
    const source = textContentOf(box.element);
    if (/\s/.test(source.at(0))) this.out.spaced = true;
    if (text) this.out.put(before + text + after);
    if (/\s/.test(source.at(-1))) this.out.spaced = true;
  }
}

api.markdown = (_rootId, limit) => {
  const only = (selector) => {
    const found = [...document.querySelectorAll(selector)].filter(isSeen);
    return found.length === 1 ? found[0] : null;
  };
  const read = (root, trims) => {
    const walk = new Markdown(limit, trims);
    const lines = walk.linesOf(root);
    while (lines.at(-1) === "") lines.pop();
    return readingOf(walk, lines, walk.frames);
  };
  const main = read(only("main, [role=main]") ?? only("article") ?? document.documentElement, true);
  return main.text ? main : read(document.documentElement, false);
};
