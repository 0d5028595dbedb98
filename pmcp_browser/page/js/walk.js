// One pass over what is drawn, in page order. `Walk` knows text and structure; its kinds add the rest.

const CELLS = words("cell gridcell columnheader rowheader");
const NOT_A_DATA_ROW = "table, h1, h2, h3, h4, pre, ul, ol, form, iframe";
const NO_CONTENT = words("script style noscript template head title desc defs symbol metadata datalist audio");

class Walk {
  out = new Lines();
  cut = false;

  constructor(limit) {
    this.limit = limit;
  }

  element(element, around) {
    const tag = tagOf(element);
    if (NO_CONTENT.has(tag)) return;
    const style = getComputedStyle(element);
    const display = style.display;
    if (display === "none") return;
    if (tag === "br") return this.out.endLine();
    // The top layer is drawn whatever its ancestors clip.
    const onTop = (tag === "dialog" || attr(element, "popover") !== null) && matches(element, ":modal, :popover-open");
    const view = viewInside(element, style, display, onTop ? pageView() : around);
    const box = { element, tag, style, display, view, around };
    if (!view) return this.unseen(box);
    const block = !display.startsWith("inline") && display !== "contents" && display !== "ruby";
    if (block || tag === "text") this.out.endLine();
    else if (display !== "inline") this.out.spaced = true;
    this.seen(box);
    if (block) this.out.endLine();
    else if (display !== "inline") this.out.spaced = true;
  }

  unseen() {}

  seen(box) {
    const { element, tag, display } = box;
    const role = attr(element, "role");
    if (/^h[1-6]$/.test(tag) || role === "heading") {
      const level = Math.min(6, Math.max(1, parseInt(attr(element, "aria-level") ?? tag[1]) || 2));
      const outer = this.out.heading;
      this.out.heading = `${"#".repeat(level)} `;
      this.content(box);
      this.out.heading = outer;
    } else if (tag === "tr" || role === "row" || display === "table-row") {
      this.row(box);
    } else if (tag === "td" || tag === "th" || CELLS.has(role) || display === "table-cell") {
      this.cell(box);
    } else if ((tag === "li" && !role) || role === "listitem") {
      this.item(box);
    } else {
      this.content(box);
    }
  }

  row(box) {
    if (this.out.inRow || findIn(box.element, NOT_A_DATA_ROW)) return this.content(box);
    const outer = this.cells;
    this.cells = [];
    const rest = this.aside(() => this.content(box), true).join(" ");
    const cells = rest ? [rest, ...this.cells] : this.cells;
    this.cells = outer;
    if (cells.some(Boolean)) this.out.put(this.joinCells(cells, box));
  }

  joinCells(cells) {
    return cells.join(" | ");
  }

  cell(box) {
    const cells = this.cells;
    if (!cells) return this.content(box);
    this.cells = null;
    cells.push(this.aside(() => this.content(box), true).join(" "));
    this.cells = cells;
  }

  item(box) {
    const out = this.out;
    if (out.inRow || box.display.startsWith("inline")) return this.content(box);
    const list = parentNodeOf(box.element);
    let marker = "- ";
    if (list instanceof HTMLOListElement) {
      this.numbers ??= new Map();
      const next = this.numbers.has(list) ? this.numbers.get(list) + (list.reversed ? -1 : 1) : null;
      const first = list.reversed && !list.hasAttribute("start") ? list.childElementCount : list.start;
      this.numbers.set(list, box.element.value || (next ?? first));
      marker = `${this.numbers.get(list)}. `;
    }
    const { indent, marker: unused } = out;
    out.indent += " ".repeat(marker.length);
    out.marker = unused + marker;
    this.content(box);
    out.endLine();
    out.indent = indent;
    out.marker &&= unused;
  }

  // The lines that `write` makes, apart from the main flow.
  aside(write, inRow = false) {
    const main = this.out;
    this.out = Object.assign(new Lines(), { inRow, size: main.size });
    write();
    const side = this.out;
    this.out = main;
    return side.finish();
  }

  content(box) {
    this.children(box);
  }

  children(box, silent = false) {
    const { element, tag, style, view } = box;
    if (tag === "details" && !element.open) {
      const summary = findIn(element, ":scope > summary");
      return summary && this.element(summary, view);
    }
    const nodes = childrenOf(element);
    if (!nodes.length || (box.display !== "inline" && style.contentVisibility === "hidden")) return;
    let legible;
    let collapse;
    for (const node of nodes) {
      if (this.out.size > this.limit) return void (this.cut = true);
      const type = typeOf(node);
      if (type === Node.ELEMENT_NODE) {
        this.element(node, view);
      } else if (type === Node.TEXT_NODE && !silent && !this.muted) {
        const data = node.data;
        collapse ??= style.whiteSpaceCollapse;
        if (collapse === "collapse" && !data.trim()) {
          this.out.spaced = true;
        } else if ((legible ??= showsText(element, style, view))) {
          this.text(data.length > this.limit ? ((this.cut = true), data.slice(0, this.limit)) : data, collapse);
        }
      }
    }
  }

  text(data, collapse) {
    if (collapse === "collapse") this.out.text(data);
    else this.out.preformatted(data);
  }
}
