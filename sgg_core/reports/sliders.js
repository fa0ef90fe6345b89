// Sliders that report while they are dragged. The app and the HTML report both load this file.

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag == "svg" || parent instanceof SVGElement;
  const element = document.createElementNS(`http://www.w3.org/${inSvg ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// Writing a text that is already there would still make the browser lay the page out again.
function write(element, text) {
  if (element.textContent != text) element.textContent = text;
}

function addHelp(parent, text) {
  const mark = add(parent, "span", { class: "help", tabindex: 0, role: "note", "aria-label": text });
  mark.onkeydown = (event) => event.key == "Escape" && mark.blur();
}

// Where the thumbs stand. Every set of sliders, and the view that follows them, shares one of these.
class Thumbs {
  values = {};
  held = null; // the name of the slider that was reached for last
  moving = false; // a thumb has moved, and has not been released yet
  view = null;
  watchers = new Map();

  get live() {
    return Boolean(this.view?.root.isConnected);
  }

  changed() {
    for (const [element, redraw] of this.watchers) element.isConnected ? redraw() : this.watchers.delete(element);
  }
}

const KEY_PAUSE = 350; // milliseconds; key presses closer together than this are one move of a live slider

// Draws into `root`, and may be called again with other sliders. The inputs stay, and so does the focus.
function drawSliders(root, sliders, thumbs, release = () => {}) {
  const rows = (root.rows ??= new Map());
  if (String([...rows.keys()]) != String(sliders.map((slider) => slider.name))) {
    root.replaceChildren();
    rows.clear();
    for (const { name } of sliders) rows.set(name, new SliderRow(root, thumbs));
  }
  for (const slider of sliders) rows.get(slider.name).describe(slider, release);
  const redraw = () => rows.forEach((row) => row.redraw());
  thumbs.watchers.set(root, redraw);
  redraw();
}

class SliderRow {
  constructor(root, thumbs) {
    this.thumbs = thumbs;
    this.row = add(root, "div", { class: "slider" });
    this.label = add(this.row, "span", { class: "label" });
    this.value = add(this.row, "b", { "aria-hidden": true });
    const input = (this.input = add(this.row, "input", { type: "range", min: 0, step: 1 }));
    this.waiting = add(this.row, "div", { class: "waiting" });

    let pressed = false, timer;
    const finish = (delay = 0) => {
      pressed = false;
      clearTimeout(timer);
      timer = setTimeout(() => {
        if (!this.moved) return;
        this.moved = thumbs.moving = false;
        this.release();
      }, delay);
    };
    const reach = () => {
      thumbs.held = this.slider.name;
      thumbs.changed();
    };
    input.onfocus = reach;
    input.onpointerdown = input.onkeydown = () => {
      pressed = true;
      clearTimeout(timer);
      reach();
    };
    input.oninput = () => {
      thumbs.values = { ...thumbs.values, [this.slider.name]: this.slider.stops[input.value] };
      this.moved = thumbs.moving = true;
      reach();
    };
    input.onkeyup = () => finish(thumbs.live ? KEY_PAUSE : 0);
    input.onpointerup = input.ontouchend = input.ontouchcancel = input.onblur = () => finish();
    input.onchange = () => pressed || finish(); // a screen reader moves it with neither key nor pointer
  }

  describe(slider, release) {
    if (slider.label != this.slider?.label || slider.help != this.slider?.help) {
      this.label.textContent = slider.label;
      if (slider.help) addHelp(this.label, slider.help);
    }
    Object.assign(this, { slider, release });
    Object.assign(this.input, { max: slider.stops.length - 1, disabled: slider.disabled });
    this.input.setAttribute("aria-label", slider.label);
    this.row.classList.toggle("disabled", slider.disabled);
  }

  redraw() {
    const { name, stops, digits, disabled } = this.slider, { values, live, view, moving, held } = this.thumbs;
    const at = stops.indexOf(values[name]);
    if (at < 0) return; // the thumbs are already those of other sliders, which are about to be drawn
    const text = stops[at].toFixed(digits), share = (stop) => (100 * stop) / Math.max(stops.length - 1, 1);
    write(this.value, text);
    if (this.input.valueAsNumber != at) this.input.value = at;
    this.input.setAttribute("aria-valuetext", text);
    this.input.style.setProperty("--filled", `${share(at)}%`);
    if (moving && held != name) return;
    // As under a video, a strip marks the stops whose numbers have not arrived.
    const strip = stops.map((stop, n) => {
      const waits = live && !disabled && !view.has({ ...values, [name]: stop });
      return `${waits ? "#000" : "#0000"} 0 ${share(n + 0.5)}%`;
    });
    const mask = `linear-gradient(90deg, ${strip})`;
    if (mask != this.mask) this.waiting.style.maskImage = this.mask = mask;
  }
}
