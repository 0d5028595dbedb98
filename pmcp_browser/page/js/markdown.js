// The main text of a page as Markdown. It shares the snapshot's walk, and so its sense of what can be seen.

const AROUND_THE_TEXT = "nav, [role=navigation], [role=banner], [role=contentinfo], [role=search]";
const PARAGRAPHS = words("p pre table blockquote ul ol dl figure h1 h2 h3 h4 h5 h6");
const EMPHASIS = new Map(Object.entries({ strong: "**", b: "**", em: "*", i: "*", code: "`", del: "~~" }));

class Markdown extends Walk {
  frames = [];

  seen(box) {
    const { element, tag } = box;
    if (this.trims && matches(element, AROUND_THE_TEXT)) return;
    if (this.trims && matches(element, ":is(header, footer, aside):not(:is(article, main, section, [role=main]) *)")) return;
    const spaced = PARAGRAPHS.has(tag) && !this.out.indent;
    if (spaced) this.out.blankLine();
    if (tag === "table") this.firstRow = true;
    super.seen(box);
    if (spaced) this.out.blankLine();
  }

  joinCells(cells) {
    const row = (parts) => `| ${parts.join(" | ")} |`;
    const line = row(cells.map((cell) => cell.replaceAll("|", "\\|")));
    const first = this.firstRow;
    this.firstRow = false;
    return first ? `${line}\n${row(cells.map(() => "---"))}` : line;
  }

  content(box) {
    const { element, tag } = box;
    if (frameIds.has(element)) {
      if (!box.view.outside && box.style.visibility === "visible") {
        this.out.control(this.frames.push({ frame: frameIds.get(element) }) - 1);
      }
    } else if (tag === "pre" || tag === "blockquote") {
      this.quote(box);
    } else if (tag === "img") {
      if (element.alt && showsText(element, box.style, box.view)) this.out.text(` (image: ${element.alt.slice(0, 300)}) `);
    } else if (this.inCode) {
      this.children(box);
    } else if (tag === "a" && /^(https?|mailto):/.test(element.href) && !attr(element, "href").startsWith("#")) {
      this.wrap(box, "[", `](${element.href.slice(0, 2000).replaceAll("(", "%28").replaceAll(")", "%29")})`);
    } else if (EMPHASIS.has(tag)) {
      this.wrap(box, EMPHASIS.get(tag), EMPHASIS.get(tag));
    } else if (!OPAQUE.has(tag)) {
      this.children(box);
    }
  }

  quote(box) {
    const outer = this.inCode;
    this.inCode ||= box.tag === "pre";
    const lines = this.aside(() => this.children(box));
    this.inCode = outer;
    while (lines.at(-1) === "") lines.pop();
    const fence = lines.some((line) => line.includes("```")) ? "~~~~" : "```";
    for (const line of box.tag === "pre" ? [fence, ...lines, fence] : lines.map((each) => `> ${each}`)) {
      this.out.put(line || " ");
      this.out.endLine();
    }
  }

  wrap(box, before, after) {
    const text = this.aside(() => this.children(box), true).join(" ");
    const source = box.element.textContent;
    if (/^\s/.test(source)) this.out.spaced = true;
    if (text) this.out.put(before + text + after);
    if (/\s$/.test(source)) this.out.spaced = true;
  }
}

api.markdown = (_rootId, limit) => {
  const only = (selector) => {
    const found = [...document.querySelectorAll(selector)].filter(isSeen);
    return found.length === 1 ? found[0] : null;
  };
  const read = (root, trims) => {
    const walk = Object.assign(new Markdown(limit), { trims });
    if (root) walk.element(root, viewAround(root));
    const text = walk.out.finish().join("\n").trim();
    return { title: document.title.slice(0, 300), text, controls: walk.frames, modal: [], cut: walk.cut };
  };
  const main = read(only("main, [role=main]") ?? only("article") ?? document.documentElement, true);
  return main.text ? main : read(document.documentElement, false);
};
