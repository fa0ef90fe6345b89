// Handles over the drawn photo. Each finished edit sends all boxes to Python, which draws them anew.

const HINT = "Drag to add a box. Click a box's edge to edit it.";
const STYLE = `
  .photo svg { width: 100%; height: auto; max-height: max(380px, 27vw); display: block; touch-action: none;
               user-select: none; cursor: crosshair; outline: none }
  .bar { display: flex; gap: .5rem; align-items: center; min-height: 2.4rem; font: .85rem var(--st-font) }
  .bar span { opacity: .65 }
  select, button { font: inherit; padding: .25rem .6rem; border-radius: .4rem; color: var(--st-text-color);
                   border: 1px solid var(--st-border-color); background: var(--st-background-color) }
  rect.spare { fill: none; stroke: white; stroke-opacity: .5; stroke-dasharray: 3 3 }
  rect.edge { fill: none; stroke: transparent; stroke-width: 9; pointer-events: stroke; cursor: move }
  rect.edge:hover { stroke: #fff6 }
  rect.chosen { fill: #fff2; stroke: white; stroke-width: 2; cursor: move }
  circle { fill: white; stroke: #14171c; cursor: grab }`;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI ?? "http://www.w3.org/1999/xhtml", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".editor") ?? add(parentElement, "div", { class: "editor" });
  root.replaceChildren();
  add(root, "style", {}, STYLE);
  const svg = new DOMParser().parseFromString(data.svg, "image/svg+xml").documentElement;
  add(root, "div", { class: "photo" }).append(svg);
  svg.setAttribute("tabindex", 0);
  const [bar, layer] = [add(root, "div", { class: "bar" }), add(svg, "g")];
  const boxes = structuredClone(data.boxes);

  const image = svg.querySelector("image");
  const origin = [image.x.baseVal.value, image.y.baseVal.value];
  const scale = image.width.baseVal.value / data.size[0];
  const shown = (box) => box.map((value, i) => origin[i % 2] + value * scale);
  const frame = (box) => {
    const [x1, y1, x2, y2] = shown(box);
    return { x: Math.min(x1, x2), y: Math.min(y1, y2), width: Math.abs(x2 - x1), height: Math.abs(y2 - y1) };
  };
  const pointer = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return [(x - origin[0]) / scale, (y - origin[1]) / scale];
  };
  const send = () => setTriggerValue("edit", { boxes });

  function remove() {
    boxes.splice(root.chosen, 1);
    root.chosen = undefined;
    send();
    draw();
  }

  // `sides` are the positions in x1, y1, x2, y2 that follow the pointer.
  function drag(event, index, sides) {
    event.stopPropagation();
    const [start, before] = [pointer(event), [...boxes[index].box]];
    let moved = false;
    root.chosen = index;
    svg.setPointerCapture(event.pointerId);
    svg.onpointermove = (move) => {
      const shift = pointer(move).map((value, axis) => value - start[axis]);
      if (!(moved ||= Math.hypot(...shift) * scale > 3)) return;
      for (const side of sides) boxes[index].box[side] = before[side] + shift[side % 2];
      draw();
    };
    svg.onlostpointercapture = () => {
      svg.onpointermove = null;
      if (moved) send();
      else if (!boxes[index].label) boxes.pop(); // a click on nothing
      draw();
    };
    draw();
  }

  function draw() {
    layer.replaceChildren();
    bar.replaceChildren();
    const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
    for (const item of boxes.toSorted((a, b) => area(b) - area(a))) {
      if (!item.drawn) add(layer, "rect", { class: "spare", ...frame(item.box) });
      const edge = add(layer, "rect", { class: "edge", ...frame(item.box) });
      add(edge, "title", {}, item.label);
      edge.onpointerdown = (event) => drag(event, boxes.indexOf(item), [0, 1, 2, 3]);
    }
    const chosen = boxes[root.chosen];
    if (!chosen) {
      root.chosen = undefined;
      return add(bar, "span", {}, HINT);
    }
    const corners = shown(chosen.box);
    add(layer, "rect", { class: "chosen", ...frame(chosen.box) }).onpointerdown = (event) =>
      drag(event, root.chosen, [0, 1, 2, 3]);
    for (const [x, y] of [[0, 1], [2, 1], [0, 3], [2, 3]]) {
      add(layer, "circle", { cx: corners[x], cy: corners[y], r: 5 }).onpointerdown = (event) =>
        drag(event, root.chosen, [x, y]);
    }
    const names = add(bar, "select", { "aria-label": "Label of the box" });
    for (const name of data.names) add(names, "option", { value: name }, name);
    names.value = chosen.label;
    names.onchange = () => {
      chosen.label = names.value;
      send();
    };
    add(bar, "button", {}, "Delete box").onclick = remove;
  }

  svg.onpointerdown = (event) => {
    boxes.push({ label: "", box: [...pointer(event), ...pointer(event)] });
    drag(event, boxes.length - 1, [2, 3]);
  };
  svg.onkeydown = (event) => ["Delete", "Backspace"].includes(event.key) && boxes[root.chosen] && remove();
  draw();
}
