// R, mR and F with their charts, following the sliders. Python works out every number; this looks them up.

const METRICS = ["R", "mR", "F"], SIDES = ["before", "after"];
const STAR = "M0-11 2.9-4 10.5-3.4 4.7 1.5 6.5 8.9 0 4.9-6.5 8.9-4.7 1.5-10.5-3.4-2.9-4Z";
const SYMBOLS = { // by Plotly's names
  circle: "M-3 0a3 3 0 0 0 6 0a3 3 0 0 0-6 0", square: "M-2.6-2.6h5.2v5.2h-5.2Z",
  cross: "M-1.2-3.6h2.4v2.4h2.4v2.4h-2.4v2.4h-2.4v-2.4h-2.4v-2.4h2.4Z",
  "triangle-up": "M0-4 3.6 2.6H-3.6Z", "triangle-down": "M0 4 3.6-2.6H-3.6Z",
  "triangle-left": "M-4 0 2.6-3.6V3.6Z", "triangle-right": "M4 0-2.6-3.6V3.6Z",
};
const SPEAK_AFTER = 400; // milliseconds of rest before a screen reader is told the numbers

class LiveView {
  positions = new Map();
  curves = [];
  address = null; // of the server that has more positions; a report has none
  progress = ""; // of the position that is being worked out

  // `on.predicate(name)` and `on.setting(key)` are called for a click, if they are given.
  constructor(parent, layout, thumbs, on = {}) {
    Object.assign(this, { layout, thumbs });
    const root = (this.root = add(parent, "div", { class: "live", "data-testid": "live-view" }));
    root.classList.toggle("clickable", Boolean(on.predicate));
    const words = add(root, "div");
    // Words that took fewer lines in mid-drag would pull the sliders below them away from the pointer.
    root.onpointerdown = () => (words.style.minHeight = `${words.offsetHeight}px`);
    this.story = add(words, "p", { class: "story" });
    this.sides = add(words, "p", { class: "sides" });
    const panels = add(root, "div", { class: "panels" });
    const scores = add(panels, "div", { class: "scores" }), tip = new Tip(root);
    this.tiles = new Tiles(scores, layout);
    this.sliders = add(scores, "div", { class: "sliders" });
    this.groups = new Groups(panels, layout);
    this.plane = new Plane(panels, layout, tip, on);
    this.bars = new Bars(panels, layout, tip, on);
    this.spoken = add(root, "p", { class: "spoken", role: "status" });
    thumbs.view = this;
    thumbs.watchers.set(root, () => this.redraw());
  }

  key(values) {
    return this.layout.sliders.map((name) => values[name]).join();
  }

  has(values) {
    return this.positions.has(this.key(values));
  }

  take(found) {
    for (const item of found) item.curve ? this.curves.push(item) : this.positions.set(this.key(item.at), item);
    this.thumbs.changed();
  }

  redraw() {
    const { values } = this.thumbs, position = this.positions.get(this.key(values));
    const sides = position?.after && { before: position.before ?? this.layout.baseline, after: position.after };
    this.root.setAttribute("aria-busy", !sides);
    this.plane.draw(this.curves, values, sides);
    if (!sides) {
      const failed = `These values give no result.${this.address ? " Release the slider to see why." : ""}`;
      write(this.sides, position ? failed : `Working out these values… ${this.progress}`);
    }
    if (this.drawn === (sides ? position : null)) return;
    this.tiles.draw(sides, position);
    this.bars.draw(sides);
    this.facts = position?.story ?? this.facts;
    if (this.facts) this.tell(sides ? this.facts : { ...this.facts, never_after: "…" });
    if (sides) {
      this.groups.draw(sides);
      write(this.sides, position.caption);
    }
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.speak(sides), this.drawn === undefined ? 0 : SPEAK_AFTER);
    this.drawn = sides ? position : null;
  }

  tell({ commonest, recall, present, never_before, never_after }) {
    const parts = [
      ["span", `This model finds ${recall}% of `], ["i", commonest],
      ["span", " and never finds "], ["b", `${never_before} of ${present}`],
      ["span", " predicates."],
      ["span", " After debiasing, it never finds "], ["b", `${never_after}`],
      ["span", ". Drag a slider to trade R for mR."],
    ].slice(0, this.layout.adjustable ? undefined : 5);
    parts.forEach(([tag, text], n) => write(this.story.children[n] ?? add(this.story, tag), text));
  }

  speak(sides) {
    const numbers = sides && METRICS.map((name) => `${this.layout.metrics[name]} ${sides.after[name].toFixed(1)}`);
    write(this.spoken, numbers ? numbers.join(", ") : "Not ready yet");
    this.bars.name();
  }
}

class Tip {
  constructor(root) {
    this.root = root;
    this.element = add(root, "div", { class: "tip", hidden: "", "aria-hidden": true });
  }

  show(text, x, y) {
    const { element } = this, frame = this.root.getBoundingClientRect();
    Object.assign(element, { hidden: false, textContent: text });
    const left = Math.min(x - frame.left - element.offsetWidth / 2, frame.width - element.offsetWidth);
    Object.assign(element.style, { left: `${Math.max(left, 0)}px`, top: `${y - frame.top - element.offsetHeight - 10}px` });
  }

  hide() {
    this.element.hidden = true;
  }
}

function addSection(parent, layout, name, title) {
  const section = add(parent, "section", { class: name });
  for (const side of SIDES) section.style.setProperty(`--${side}`, layout.colours[side]);
  const heading = add(add(section, "header"), "h3", { "aria-label": title }, title);
  if (layout.help?.[name]) addHelp(heading, layout.help[name]);
  return section;
}

// The bars alone, for one row of a report. `sides` may lack "before".
function drawRecall(root, { layout, sides }) {
  const bars = new Bars(root, layout, new Tip(root), {}, SIDES.filter((side) => side in sides));
  bars.draw(sides);
  bars.name();
}

function addLegend(list, entries) {
  for (const [label, colour, mark] of entries) add(list, "li", { style: `--colour: ${colour}`, "data-mark": mark }, label);
}

// `line` and `marks` are lists of [x, y]. A method without parameters has one point, and no line.
function addCurve(parent, { colour, symbol, dash, width, points }, line, marks) {
  const group = add(parent, "g", { fill: colour }), alone = points.length == 1;
  const stroke = { fill: "none", stroke: colour, "stroke-width": width, "stroke-dasharray": dash.join(" ") || "none" };
  if (!alone) add(group, "polyline", { points: line.join(" "), ...stroke });
  for (const place of symbol ? marks : []) {
    add(group, "path", { d: SYMBOLS[symbol], transform: `translate(${place}) scale(${alone ? 1.5 : 1})` });
  }
  return group;
}

class Tiles {
  constructor(parent, layout) {
    this.adjustable = layout.adjustable;
    const row = add(parent, "div", { class: "tiles" });
    this.tiles = METRICS.map((name) => {
      const tile = add(row, "div", { class: "tile", role: "group", "aria-label": layout.metrics[name] });
      const label = add(tile, "span", {}, layout.metrics[name]);
      if (layout.help?.[name]) addHelp(label, layout.help[name]);
      const value = add(tile, "b", { "data-testid": `live-${name}` }), below = add(tile, "small");
      return { name, value, change: add(below, "b"), from: add(below, "span") };
    });
    if (layout.simulated) this.real = add(parent, "p", { class: "real" });
  }

  draw(sides, position) {
    for (const { name, value, change, from } of this.tiles) {
      write(value, sides ? sides.after[name].toFixed(1) : "…");
      if (!sides || !this.adjustable) continue;
      const gain = position.change[name];
      write(change, `${gain < 0 ? "−" : "+"}${Math.abs(gain).toFixed(1)}`);
      change.className = gain > 0 ? "up" : gain < 0 ? "down" : "";
      write(from, ` from ${sides.before[name].toFixed(1)}`);
    }
    if (this.real) write(this.real, position?.real ?? "");
  }
}

class Groups {
  constructor(parent, layout) {
    const title = `${layout.metrics.mR} of each group`;
    const list = add(addSection(parent, layout, "groups", title), "dl");
    this.bars = layout.groups.flatMap((group) => {
      add(list, "dt", {}, group);
      const cell = add(list, "dd");
      return SIDES.map((side) => {
        const bar = add(cell, "div", { class: side, role: "group", "aria-label": side });
        return { group, side, bar, value: add(bar, "span") };
      });
    });
  }

  draw(sides) {
    for (const { group, side, bar, value } of this.bars) {
      bar.style.width = `${sides[side].groups[group]}%`;
      write(value, sides[side].groups[group].toFixed(1));
    }
  }
}

class Bars {
  constructor(root, layout, tip, on, names = SIDES) {
    this.names = names;
    const title = `${layout.metrics.recall.replace(/^r/, "R")} of each predicate, commonest first`;
    const parent = addSection(root, layout, "recall", title), header = parent.firstChild;
    const legend = names.length > 1 ? names.map((side) => [side, layout.colours[side], "■"]) : [];
    addLegend(add(header, "ul", { class: "legend" }), legend);
    if (layout.simulated) add(header, "span", { class: "stamp" }, "simulated data");
    const chart = add(parent, "div", { class: `bars ${layout.predicates.length <= 55 ? "slanted" : ""}` });
    const scale = add(chart, "div", { class: "scale", "aria-hidden": true });
    for (const tick of [100, 75, 50, 25, 0]) add(scale, "span", {}, tick);
    const scroll = add(chart, "div", { class: "scroll", role: "toolbar", "aria-label": "Predicates" });
    const bands = Object.fromEntries([...new Set(layout.predicates.map(({ group }) => group))].map((group) => {
      const size = layout.predicates.filter((predicate) => predicate.group == group).length;
      return [group, add(scroll, "div", { class: "band", style: `flex: ${size}`, role: "group", "aria-label": group })];
    }));
    this.bars = layout.predicates.map((predicate, n) => {
      // One stop for the Tab key, and the arrow keys from there.
      const button = add(bands[predicate.group], "button", { class: "bar", tabindex: n ? -1 : 0 });
      const columns = Object.fromEntries(names.map((side) => [side, add(button, "i", { class: side })]));
      add(button, "span", {}, predicate.label);
      button.onclick = () => on.predicate?.(predicate.name);
      button.onkeydown = ({ key }) => this.bars[n + { ArrowLeft: -1, ArrowRight: 1 }[key]]?.button.focus();
      button.onpointerleave = button.onblur = () => tip.hide();
      button.onpointerenter = button.onfocus = () => {
        const box = button.getBoundingClientRect();
        tip.show(this.described(n).join("\n"), box.left + box.width / 2, box.top + 8);
      };
      return { predicate, button, ...columns };
    });
  }

  draw(sides) {
    for (const side of sides ? this.names : []) {
      const now = sides[side].recall, was = this.sides?.[side].recall;
      this.bars.forEach((bar, n) => now[n] === was?.[n] || (bar[side].style.transform = `scaleY(${now[n] / 100})`));
    }
    this.sides = sides;
  }

  described(n) {
    const { name, group, images } = this.bars[n].predicate;
    const recalls = this.names.map((side) => `${this.names[1] ? side : "recall"} ${this.sides?.[side].recall[n].toFixed(1) ?? "…"}`);
    return [`${name}, ${group}, in ${images.toLocaleString("en")} image${images == 1 ? "" : "s"}`, recalls.join(", ")];
  }

  name() {
    this.bars.forEach(({ button }, n) => button.setAttribute("aria-label", this.described(n).join(": ")));
  }
}

// The R–mR plane. A curve that was worked out for other values of the sliders is faded.
class Plane {
  range = [[100, 0], [100, 0]]; // of R and mR. It only grows, so the axes hold still during a drag.
  targets = [];

  constructor(root, layout, tip, on) {
    this.layout = layout;
    const parent = addSection(root, layout, "trade-off", "Each method's trade-off");
    this.legend = add(parent, "ul", { class: "legend" });
    const frame = add(parent, "div", { class: "plane" });
    const svg = add(frame, "svg", { role: "img", "aria-label": `${layout.metrics.mR} against ${layout.metrics.R}` });
    this.back = add(svg, "g");
    this.marks = {
      before: add(svg, "path", { d: "M0-8 8 0 0 8-8 0Z", class: "mark", fill: layout.colours.before }),
      after: add(svg, "path", { d: STAR, class: "mark star", fill: layout.colours.after }),
    };
    const nearest = (event) => {
      const { left, top } = frame.getBoundingClientRect();
      const away = ({ x, y }) => Math.hypot(left + x - event.clientX, top + y - event.clientY);
      return this.targets.filter((target) => away(target) < 14).sort((a, b) => away(a) - away(b))[0];
    };
    frame.onpointermove = (event) => {
      const target = nearest(event);
      frame.classList.toggle("near", Boolean(target?.setting));
      target ? tip.show(target.text, event.clientX, event.clientY) : tip.hide();
    };
    frame.onpointerleave = () => tip.hide();
    frame.onclick = (event) => nearest(event)?.setting && on.setting?.(nearest(event).setting);
    new ResizeObserver(([{ contentRect }]) => {
      this.size = [contentRect.width, contentRect.height];
      if (this.last) this.draw(...this.last);
    }).observe(frame);
  }

  draw(allCurves, values, sides) {
    this.last = [allCurves, values, sides];
    if (!this.size) return;
    const holds = (curve) => Object.entries(curve.at).every(([name, value]) => values[name] == value);
    const byMethod = (this.curves ??= new Map());
    for (const curve of allCurves) if (holds(curve) || !byMethod.has(curve.method)) byMethod.set(curve.method, curve);
    // The baseline's frontier is no method's, and lies under the others.
    const curves = [...byMethod.values()].sort((a, b) => Boolean(a.method) - Boolean(b.method));
    const marks = sides ? SIDES.map((side) => sides[side].point) : [];
    const points = [...curves.flatMap((curve) => curve.points), ...this.layout.published].map(({ point }) => point);
    for (const point of [...points, ...marks]) {
      const below = point.map((value) => Math.min(5 * Math.floor(value / 5), 95));
      this.range = this.range.map(([low, high], axis) => [Math.min(low, below[axis]), Math.max(high, below[axis] + 5)]);
    }
    const state = [this.size, this.range, curves.map((curve) => [allCurves.indexOf(curve), holds(curve)])].join();
    if (state != this.state) this.drawBack(curves, holds);
    this.state = state;
    marks.forEach((point, n) => this.marks[SIDES[n]].setAttribute("transform", `translate(${this.place(point)})`));
  }

  place([recall, meanRecall]) {
    const [width, height] = this.size, share = (value, [low, high]) => (value - low) / (high - low);
    return [42 + (width - 54) * share(recall, this.range[0]), 10 + (height - 42) * (1 - share(meanRecall, this.range[1]))];
  }

  drawBack(curves, holds) {
    const { back, range, layout } = this, [[left, right], [bottom, top]] = range;
    const label = (x, y, text, anchor, more) => add(back, "text", { x, y, "text-anchor": anchor, ...more }, text);
    const ticks = ([low, high]) => {
      const step = high - low > 35 ? 10 : high - low > 5 ? 5 : 1;
      return Array.from({ length: 101 }, (_, n) => n * step).filter((tick) => tick >= low && tick <= high);
    };
    back.replaceChildren();
    const [[x1, y1], [x2, y2]] = [this.place([left, bottom]), this.place([right, top])];
    for (const tick of ticks(range[0])) label(this.place([tick, 0])[0], y1 + 14, tick, "middle");
    for (const tick of ticks(range[1])) {
      const y = this.place([0, tick])[1];
      add(back, "line", { x1, x2, y1: y, y2: y });
      label(x1 - 6, y + 4, tick, "end");
    }
    label((x1 + x2) / 2, y1 + 29, layout.metrics.R, "middle");
    label(-(y1 + y2) / 2, 11, layout.metrics.mR, "middle", { transform: "rotate(-90)" });

    const placed = (points) => points.map((item) => {
      const [x, y] = this.place(item.point);
      return { ...item, x, y };
    });
    this.targets = placed(layout.published);
    for (const { x, y } of this.targets) label(x, y + 4, "×", "middle");
    for (const curve of curves) {
      const points = placed(curve.points), places = points.map(({ x, y }) => [x, y]);
      addCurve(back, curve, places, places).setAttribute("class", holds(curve) ? "curve" : "curve elsewhere");
      // Where two curves meet, the one that takes a click comes first.
      if (holds(curve)) curve.method ? this.targets.unshift(...points) : this.targets.push(...points);
    }
    this.legend.replaceChildren();
    addLegend(this.legend, [["before", layout.colours.before, "◆"], ["after", layout.colours.after, "★"]]);
    for (const curve of curves) {
      const item = add(this.legend, "li");
      addCurve(add(item, "svg", { viewBox: "0 -5 30 10", "aria-hidden": true }), curve, [[0, 0], [30, 0]], [[15, 0]]);
      item.append(curve.curve);
    }
    if (layout.published.length) addLegend(this.legend, [["published", "inherit", "×"]]);
  }
}
