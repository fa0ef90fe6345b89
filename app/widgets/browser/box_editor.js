// Handles over the photo that Python draws, and a table of its boxes. Each edit shows at once, and is sent
// again with every later one until Python has taken it, so that none is lost while the page is busy.

const MARKUP = `
  <div class="photo" tabindex="0" aria-label="The photo and its boxes"></div>
  <div class="bar">
    <input class="name" list="names" maxlength="80" placeholder="Name" aria-label="Name of the box">
    <button class="delete">Delete</button><button class="add">Add box</button><button class="undo">Undo</button>
  </div>
  <p class="hint" role="status"></p>
  <details><summary>Boxes as a table</summary>
    <div class="rows"><table>
      <thead><tr><th>name<th>x1<th>y1<th>x2<th>y2<th></tr></thead><tbody></tbody>
    </table></div>
    <button class="add-row">Add a row</button> <button class="reset">Discard all edits</button>
  </details>
  <datalist id="names"></datalist>`;
const ROW = `<td><input list="names" maxlength="80"><span></span></td>${'<td><input inputmode="decimal"></td>'.repeat(4)}
  <td><button>✕</button></td>`;
const FIELDS = ["name", "x1", "y1", "x2", "y2"];
const WHOLE = [0, 1, 2, 3]; // of x1, y1, x2, y2, those that follow the pointer
const CORNERS = [[0, 1], [2, 1], [0, 3], [2, 3]];
const REACH = { mouse: 5, touch: 12 }; // screen pixels from an edge that still count as on it
const SMALLEST = 4; // screen pixels, below which a drag is a click and a box is a slip

const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
// From a point to a box's outline: negative inside.
const distance = ([x, y], { box }) => Math.max(box[0] - x, x - box[2], box[1] - y, y - box[3]);
const ordered = ([x1, y1, x2, y2]) => [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];

class Editor {
  pending = [];
  serial = 0;

  constructor(root) {
    root.innerHTML = MARKUP;
    this.$ = (selector) => root.querySelector(selector);
    const photo = this.$(".photo");
    photo.onpointerdown = (event) => this.press(event);
    photo.onpointermove = (event) => this.move(event);
    photo.onpointerup = () => this.release();
    photo.onpointercancel = photo.onpointerleave = () => this.show({ gesture: null, hovered: null });
    // A finger scrolls the page, unless it has hold of a box.
    photo.addEventListener("touchmove", (event) => this.gesture?.sides && event.preventDefault(), { passive: false });
    root.onkeydown = (event) => this.key(event);
    root.oninput = (event) => (event.target.typing = true);
    for (const end of ["change", "blur"]) root.addEventListener(end, (event) => (event.target.typing = false), true);
    this.$(".name").onchange = (event) => this.put({ ...this.chosen, label: event.target.value });
    this.$(".name").onfocus = (event) => event.target.select();
    this.$(".delete").onclick = () => this.delete(this.number);
    this.$(".add").onclick = () => this.show({ adding: !this.adding, number: null });
    this.$(".undo").onclick = () => this.edit({ action: "undo" });
    this.$(".reset").onclick = () => this.edit({ action: "reset" });
    this.$(".add-row").onclick = () => {
      this.put(this.fresh([0.25, 0.25, 0.75, 0.75].map((share, side) => share * this.data.size[side % 2])));
      this.$("tbody tr:last-child input").focus();
    };
  }

  update(data, send) {
    if (data.svg !== this.data?.svg) this.$(".photo").innerHTML = data.svg;
    if (`${data.names}` !== `${this.data?.names}`) {
      this.$("datalist").replaceChildren(...data.names.map((name) => new Option(name)));
    }
    this.serial = Math.max(this.serial, data.taken);
    this.show({ data, send, pending: this.pending.filter((edit) => edit.serial > data.taken) });
  }

  get boxes() {
    const boxes = new Map(this.data.boxes.map((item) => [item.number, item]));
    for (const { action, number, label, box } of this.pending) {
      const old = boxes.get(number);
      if (action === "put") boxes.set(number, { ...old, number, label: label || old?.label || "", box });
      if (action === "delete") boxes.delete(number);
    }
    return [...boxes.values()];
  }

  get chosen() {
    return this.boxes.find((item) => item.number === this.number);
  }

  fresh(box) {
    return { number: Math.max(this.data.next, ...this.pending.map(({ number = -1 }) => number + 1)), label: "", box };
  }

  edit(edit) {
    this.pending.push({ ...edit, serial: ++this.serial });
    this.send("edits", [...this.pending]);
    this.show({});
  }

  put({ number, label, box }) {
    this.number = number;
    this.edit({ action: "put", number, label, box });
  }

  delete(number) {
    this.$(".photo").focus({ preventScroll: true }); // the button is about to be disabled
    this.edit({ action: "delete", number });
  }

  key(event) {
    const typing = event.target.tagName === "INPUT";
    if (event.key === "Escape") {
      this.show({ number: null, gesture: null, adding: false }, true);
      this.$(".photo").focus({ preventScroll: true });
    } else if (typing) {
      event.stopPropagation(); // Streamlit would take R and C for its own shortcuts
    } else if (event.key === "z" && (event.ctrlKey || event.metaKey)) {
      this.edit({ action: "undo" });
    } else if (["Delete", "Backspace"].includes(event.key) && this.chosen) {
      this.delete(this.number);
    }
  }

  // The pointer in the photo's pixels, and how many of those one screen pixel is.
  locate(event) {
    const frame = this.$("image").getBoundingClientRect();
    const pixel = this.data.size[0] / frame.width;
    return [[(event.clientX - frame.left) * pixel, (event.clientY - frame.top) * pixel], pixel];
  }

  // What a click here would select, and which of its sides a drag would move. With no sides, a drag adds a box.
  aim(event) {
    const [point, pixel] = this.locate(event);
    const reach = (REACH[event.pointerType] ?? REACH.mouse) * pixel;
    const [chosen, boxes] = [this.chosen, this.boxes.toSorted((a, b) => area(a) - area(b))];
    const [tagged] = boxes.filter((item) => {
      const tag = this.$(`[data-tag="${item.node}"] rect`)?.getBoundingClientRect();
      return tag && distance([event.clientX, event.clientY], { box: [tag.left, tag.top, tag.right, tag.bottom] }) <= 0;
    });
    const away = ([x, y]) => Math.hypot(chosen.box[x] - point[0], chosen.box[y] - point[1]);
    const [corner] = chosen ? CORNERS.toSorted((a, b) => away(a) - away(b)) : [];
    if (corner && away(corner) <= 1.5 * reach) return { item: chosen, sides: corner };
    const gap = (item) => Math.abs(distance(point, item));
    const [edged] = boxes.filter((item) => gap(item) <= reach).toSorted((a, b) => gap(a) - gap(b));
    const inner = boxes.find((item) => distance(point, item) <= 0);
    if (tagged ?? edged) return { item: tagged ?? edged, sides: WHOLE };
    const held = chosen && distance(point, chosen) <= 0 && area(inner) < 0.8 * this.data.size[0] * this.data.size[1];
    return { item: inner, sides: held ? WHOLE : null };
  }

  press(event) {
    if (event.button || !event.isPrimary) return this.show({ gesture: null });
    this.$(".photo").focus({ preventScroll: true }); // which also takes a name that was being typed
    const [start, pixel] = this.locate(event);
    const { item, sides } = this.adding ? {} : this.aim(event);
    const finger = event.pointerType === "touch";
    const gesture = { start, pixel, clicked: item };
    if (sides && (!finger || item.number === this.number)) Object.assign(gesture, { item, sides });
    else if (!finger || this.adding) Object.assign(gesture, { item: this.fresh([...start, ...start]), sides: [2, 3] });
    this.$(".photo").setPointerCapture(event.pointerId);
    this.show({ gesture, hovered: null });
  }

  move(event) {
    const { gesture, data } = this;
    if (!gesture) {
      const { item, sides } = this.adding ? {} : this.aim(event);
      this.$(".photo").style.cursor = sides === WHOLE ? "move" : sides ? "grab" : "";
      this.hovered = sides && item;
      return this.drawHandles();
    }
    let shift = this.locate(event)[0].map((value, axis) => value - gesture.start[axis]);
    gesture.moved ||= Math.hypot(...shift) > SMALLEST * gesture.pixel;
    if (!gesture.moved || !gesture.sides) return;
    const { box } = gesture.item;
    const within = (value, low, high) => Math.min(Math.max(value, low), high);
    if (gesture.sides === WHOLE) {
      shift = shift.map((value, axis) => within(value, -box[axis], data.size[axis] - 1 - box[axis + 2]));
    }
    const moved = box.map((value, side) => value + (gesture.sides.includes(side) ? shift[side % 2] : 0));
    gesture.box = ordered(moved.map((value, side) => within(value, 0, data.size[side % 2] - 1)));
    this.drawHandles();
  }

  release() {
    if (!this.gesture) return;
    const { item, box, sides, moved, clicked, pixel } = this.gesture;
    const slip = box && sides !== WHOLE && Math.min(box[2] - box[0], box[3] - box[1]) < SMALLEST * pixel;
    this.gesture = null;
    if (!moved) this.number = clicked?.number;
    else if (box && !slip) {
      this.adding = false;
      this.put({ ...item, box });
    }
    this.show({});
  }

  // Change the state and draw it. What is being typed is left alone, unless it is to be discarded.
  show(changes, discardTyping = false) {
    Object.assign(this, changes);
    const { chosen, data } = this;
    const fill = (input, value) => {
      if (input.value === `${value}` || (input.typing && !discardTyping)) return;
      Object.assign(input, { value, typing: false });
      if (input.matches(":focus")) input.select();
    };
    fill(this.$(".name"), chosen?.label ?? "");
    this.$(".name").disabled = this.$(".delete").disabled = !chosen;
    this.$(".undo").disabled = this.$(".reset").disabled = !data.edited && !this.pending.length;
    this.$(".add").setAttribute("aria-pressed", !!this.adding);
    const problem = !this.pending.length && data.problem;
    this.$(".hint").classList.toggle("problem", !!problem);
    this.$(".hint").textContent = problem || this.hint();
    this.drawHandles();
    this.drawTable(fill);
  }

  hint() {
    if (this.adding) return "Drag across the object.";
    if (this.chosen) return "Drag the box or a corner, or type any name.";
    return matchMedia("(pointer: coarse)").matches ? "Tap a box to edit it." : "Click a box to edit it. Drag to add one.";
  }

  drawHandles() {
    const [svg, image] = [this.$("svg"), this.$("image")];
    const layer = this.$(".handles") ?? svg.appendChild(document.createElementNS(svg.namespaceURI, "g"));
    const [origin, scale] = [[image.x.baseVal.value, image.y.baseVal.value], image.width.baseVal.value / this.data.size[0]];
    const shown = (box) => box.map((value, side) => origin[side % 2] + value * scale);
    const outline = (look, [x1, y1, x2, y2]) => `<rect class="${look}" x="${x1}" y="${y1}" width="${x2 - x1}" height="${y2 - y1}"/>`;
    const box = this.gesture?.box ?? this.chosen?.box;
    const parts = this.hovered ? [outline("hovered", shown(this.hovered.box))] : [];
    if (box) {
      const corners = shown(box);
      parts.push(outline("chosen", corners), ...CORNERS.map(([x, y]) => `<circle cx="${corners[x]}" cy="${corners[y]}" r="5"/>`));
    }
    layer.setAttribute("class", "handles");
    layer.innerHTML = parts.join("");
  }

  // Rows are kept and filled anew, so that the table keeps its focus and its place.
  drawTable(fill) {
    const [body, boxes] = [this.$("tbody"), this.boxes];
    const rows = new Map([...body.rows].map((row) => [row.number, row]));
    for (const row of rows.values()) if (!boxes.some((item) => item.number === row.number)) row.remove();
    boxes.forEach((item, place) => {
      const row = rows.get(item.number) ?? Object.assign(body.insertRow(place), { number: item.number, innerHTML: ROW });
      const [name, values] = [item.name ?? item.label, [item.label, ...item.box.map(Math.round)]];
      row.querySelectorAll("input").forEach((input, column) => {
        fill(input, values[column]);
        input.ariaLabel = `${FIELDS[column]} of ${name}`;
        input.onfocus = () => this.show({ number: item.number });
        input.onchange = () => {
          if (!column) return this.put({ ...item, label: input.value });
          const value = parseFloat(input.value.replace(",", "."));
          if (Number.isFinite(value)) this.put({ ...item, box: item.box.with(column - 1, value) });
          else this.show({}, true);
        };
      });
      row.querySelector("span").textContent = name.startsWith(item.label) ? name.slice(item.label.length) : "";
      Object.assign(row.querySelector("button"), { ariaLabel: `Delete ${name}`, onclick: () => this.delete(item.number) });
      row.style.setProperty("--colour", item.colour ?? "transparent");
      row.classList.toggle("selected", item.number === this.number);
    });
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".editor");
  root.classList.toggle("large", data.large);
  (root.editor ??= new Editor(root)).update(data, setTriggerValue);
}
