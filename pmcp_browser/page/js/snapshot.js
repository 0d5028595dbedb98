// The page as lines, with its controls.

const MAX_NAME = 160;
const OPAQUE = words("input textarea select iframe frame object embed canvas video img progress meter");
const MODAL = ":modal, [aria-modal=true], [role=alertdialog]";
const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const holdsControls = (lines) => lines.some((line) => line.includes("\ufdd0"));

// A field that is drawn by other elements, and itself only takes the input.
function isStandIn(element) {
  if (!isField(element) || !isRendered(element, { visibilityProperty: true })) return false;
  const { right, bottom } = rectOf(element);
  if (element.type === "textarea" || attr(element, "role") === "combobox") {
    return element.tabIndex >= 0 && ((right > -200 && bottom + scrollY > 0) || element === focusedElement());
  }
  return /^(checkbox|radio|file|range|select-one)$/.test(element.type) && rectOf(element).width > 4 && right > 0;
}

class Snapshot extends Walk {
  controls = [];
  modal = [];
  pointing = false;

  add(control, inline = false) {
    this.out.control(this.controls.push(control) - 1, inline);
  }

  unseen({ element, around }) {
    // Code editors keep their input in a textarea, inside a box of no size.
    const field = isField(element) ? element : rectOf(element).width <= 4 && findIn(element, ":scope > textarea");
    if (!field || around.outside || !isStandIn(field) || labelsOf(field).some(isSeen)) return;
    const control = describeControl(field, roleOf(field));
    if (field.type === "textarea") delete control.value;
    this.add(control);
  }

  seen(box) {
    const { element, tag } = box;
    if ((tag === "dialog" || attr(element, "role") !== null) && !this.inModal && matches(element, MODAL)) {
      this.inModal = true;
      const lines = this.aside(() => super.seen(box));
      this.inModal = false;
      if (lines.length) this.modal.unshift({ name: statedName(element), text: lines.join("\n") });
    } else {
      super.seen(box);
    }
  }

  content(box) {
    const { element, tag, style, view } = box;
    if (tag === "form") return this.children(box);
    if (tag === "label" && element.control) return this.label(box, element.control);
    const role = roleOf(element, tag);
    const outer = this.pointing;
    // The cursor is inherited, so only the element at which it starts counts.
    this.pointing = style.cursor === "pointer";
    const pointed = this.pointing && !outer;
    const shown = (role || pointed || OPAQUE.has(tag) || listenedTo.has(element)) && !view.outside && style.visibility === "visible";
    if (role && shown) {
      this.control(box, role);
    } else if (shown && frameIds.has(element)) {
      const name = nameOf(element, "iframe");
      const { width, height } = rectOf(element);
      if (width > 1 && height > 1) this.add({ id: idOf(element), role: "iframe", name, frame: frameIds.get(element) });
    } else if (this.isClickable(box, pointed, shown)) {
      this.clickable(box, pointed);
    } else if (OPAQUE.has(tag)) {
      if (shown) this.picture(box);
    } else {
      if (view.scrolls && box.display !== "contents") this.scroller(element);
      this.children(box);
    }
    this.pointing = outer;
  }

  isClickable({ element, tag, view, style }, pointed, shown) {
    if (tag === "html" || tag === "body" || this.muted) return false;
    if (this.delegated?.has(element) || attr(element, "draggable") === "true") {
      return !view.outside && style.visibility === "visible";
    }
    return shown && (listenedTo.has(element) || (pointed && !this.inControl));
  }

  scroller(element) {
    const hidden = element.scrollHeight - element.clientHeight;
    const states = `scrolled ${Math.round((100 * Math.abs(element.scrollTop)) / hidden)}%`;
    this.add({ id: idOf(element), role: "region", name: statedName(element), states });
  }

  picture({ element, tag }) {
    const name = statedName(element) || squeeze(attr(element, "alt") ?? "");
    if (tag === "progress" || tag === "meter") {
      this.out.text(` (${tag} ${element.value} of ${element.max}) `);
    } else if (tag === "canvas" || tag === "video") {
      this.add({ id: idOf(element), role: tag, name });
    } else if (name && !this.inControl && !this.muted) {
      this.out.text(` (image: ${name.slice(0, 300)}) `);
    }
  }

  // A label's text is its field's name, so it is not said twice. It stands for a field that is not drawn.
  label(box, field) {
    const role = roleOf(field);
    const drawn = role && isSeen(field);
    const standsIn = role && !drawn && (isStandIn(field) || /^(checkbox|radio|file)$/.test(field.type));
    if (standsIn && showsText(box.element, box.style, box.view)) this.add(describeControl(field, role));
    const outer = [this.muted, this.pointing];
    const name = (drawn || standsIn) && nameOf(field, role);
    const text = squeeze(textOf(box.element, field));
    this.muted = Boolean(name) && name.length <= MAX_NAME && name.includes(text);
    this.pointing = true;
    this.children(box);
    [this.muted, this.pointing] = outer;
  }

  inside(box) {
    const outer = [this.inControl, this.muted, this.cells];
    [this.inControl, this.muted, this.cells] = [true, false, null];
    const lines = OPAQUE.has(box.tag) ? [] : this.aside(() => this.children(box));
    [this.inControl, this.muted, this.cells] = outer;
    return lines;
  }

  control(box, role) {
    const { element } = box;
    const whole = element === this.root;
    const control = describeControl(element, role, whole ? Infinity : MAX_OPTIONS);
    let lines = this.inside(box);
    if (whole && isField(element) && control.value?.length > 1000) {
      delete control.value;
      lines = element.value.replace(MARKS, "").split("\n");
    }
    if (box.view.scrolls && !isField(element)) control.states = `${control.states ?? ""} scrolls`.trim();
    this.withContent(box, control, lines);
  }

  clickable(box, pointed) {
    const { element } = box;
    const items = pointed ? [] : delegatesTo(element);
    this.delegated ??= new WeakSet();
    for (const item of items) this.delegated.add(item);
    const { width, height } = rectOf(element);
    const isBackdrop = !pointed && width * height > 0.5 * innerWidth * innerHeight && !OPAQUE.has(box.tag);
    const isGroup = !pointed && (items.length || findIn(element, "a[href], button, input, select, textarea"));
    const draggable = attr(element, "draggable") === "true";
    if ((isBackdrop || isGroup) && !draggable) {
      if (box.view.scrolls) this.scroller(element);
      return this.children(box);
    }
    const control = describeControl(element, "clickable");
    if (draggable) control.states = `${control.states ?? ""} draggable`.trim();
    if (box.tag === "tr" && this.cells) {
      // The cells follow, so the row needs no name of its own.
      this.add({ ...control, name: "", hint: "" }, true);
      return this.children(box);
    }
    const lines = this.inside(box);
    if (!statedName(element) && lines.length && !holdsControls(lines)) control.name = squeeze(lines.join(" "));
    if (lines.length || (width && height)) this.withContent(box, control, lines);
  }

  // Short content is the control's name or value. Longer content follows it as lines of its own.
  withContent(box, control, lines) {
    const nested = holdsControls(lines);
    const text = nested ? "" : squeeze(lines.join(" ").replace(/(^|\s)#{1,6} /g, "$1"));
    const byContent = NAMED_BY_CONTENT.has(control.role);
    const fits = !nested && text.length <= (byContent ? MAX_NAME : 1000);
    if (fits && text && !byContent && !control.value) {
      control.value = isEditor(box.element) && !lines.join("").includes("#") ? editorText(box.element).slice(0, 1001) : lines.join("\n");
      if (letters(control.value) !== letters(text)) control.value = lines.join("\n");
    } else if (fits && text && !control.name) {
      control.name = text;
    } else if (fits && !letters(control.name + (control.value ?? "")).includes(letters(text))) {
      control.shows = text;
    }
    if (text) delete control.hint;
    if (!fits && control.name.length > 60) control.name = `${control.name.slice(0, 59)}…`;
    const isWord = control.role === "link" || (control.role === "clickable" && box.display === "inline");
    this.add(control, fits && isWord);
    if (fits) return;
    for (const line of lines) {
      if (line) this.out.put(this.out.inRow ? line : `  ${line}`);
      this.out.endLine();
    }
  }
}

// A list with one listener for all its items: each of those is what a person clicks.
function delegatesTo(element) {
  const items = childrenOf(element).filter((child) => typeOf(child) === Node.ELEMENT_NODE);
  if (tagOf(element) === "table") return [...element.rows].filter((row) => findIn(row, "td"));
  if (items.length < 2 || items.some((item) => tagOf(item) !== tagOf(items[0]))) return [];
  const isList = /^(ul|ol|tbody|menu)$/.test(tagOf(element));
  return isList || items.every((item) => attr(item, "class") && !findIn(item, "*")) ? items : [];
}

api.snapshot = (rootId, limit) => {
  markRead();
  const walk = new Snapshot(limit);
  const root = rootId ? (walk.root = elementOf(rootId)) : document.documentElement;
  const around = root && viewAround(root);
  if (around) walk.element(root, around);
  const { controls, modal, cut } = walk;
  return { title: document.title.slice(0, 300), text: walk.out.finish().join("\n"), controls, modal, cut };
};
