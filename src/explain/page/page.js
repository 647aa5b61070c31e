"use strict";

// In the order of `State`. Those from WRONG on are errors.
const STATES = [
  ["not written", "#ffffff"],
  ["don't-care", "#c4c9cf"],
  ["equal", "#e2f0e6"],
  ["within tolerance", "#7fc9a0"],
  ["wrong", "#67001f"],
  ["X or Z", "#8e44d6"],
  ["missing", "#1f6feb"],
  ["stray", "#111111"],
];
const WRONG = 4;
// Wrong numbers, by the largest ULP distance of each class.
const ULPS = [
  [0, "0 ulp", "#f7d84b"],
  [1, "1 ulp", "#f5a623"],
  [15, "2-15 ulp", "#e8601c"],
  [Infinity, "16+ ulp", "#c1121f"],
];
// A matrix with longer sides is folded, so that each element keeps a few pixels.
const MAX_COLS = 256;
const MAX_ROWS = 512;
// So few errors are ringed, to stand out in a large map.
const MAX_RINGS = 32;

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** The name and the colour of an element's class. */
function classOf(map, index) {
  const ulps = map.ulps[index];
  const graded = Number(map.states[index]) === WRONG && ulps !== null;
  return graded ? ULPS.find(([most]) => ulps <= most).slice(1) : STATES[map.states[index]];
}

function describe(map, index) {
  const [row, col] = [Math.floor(index / map.cols), index % map.cols];
  const padding = map.valid && (row >= map.valid[0] || col >= map.valid[1]) ? ", padding" : "";
  const ulps = map.ulps[index] ? `, ${map.ulps[index]} ulp` : "";
  const [expected, actual, ...operands] = map.values[index].map((text) => map.texts[text]);
  const place = `${map.valid ? `[${row},${col}] ` : ""}at 0x${map.at[index]}`;
  return [
    `${place}: ${STATES[map.states[index]][0]}${ulps}${padding}`,
    `expected ${expected}`,
    `actual   ${actual}`,
    ...operands.map((operand) => `from     ${operand}`),
  ].join("\n");
}

function show(map) {
  const count = map.states.length;
  const folded = map.cols > MAX_COLS || count / map.cols > MAX_ROWS;
  const cols = folded ? MAX_COLS : map.cols;
  const rows = Math.ceil(count / cols);
  const size = Math.max(3, Math.min(24, Math.floor(640 / cols), Math.floor(400 / rows)));
  const corner = (index) => [(index % cols) * size, Math.floor(index / cols) * size];
  const indices = [...Array(count).keys()];
  const errors = indices.filter((index) => map.states[index] >= WRONG);

  const section = add(document.getElementById("maps"), "section");
  const extent = map.valid ? `${count / map.cols}×${map.cols}` : `${count} bytes`;
  const fold = folded ? `, folded at ${cols} elements a line` : "";
  add(section, "h2", { textContent: `${map.title}: ${extent}${fold}` });
  const panel = add(section, "div", { className: "map" });
  const canvas = add(panel, "canvas", { width: cols * size, height: rows * size });
  const side = add(panel, "div", { className: "side" });
  const detail = add(side, "pre", { className: "detail" });

  const pen = canvas.getContext("2d");
  const legend = new Map();
  const filled = size > 5 ? size - 1 : size;
  for (const index of indices) {
    const [name, colour] = classOf(map, index);
    legend.set(name, [colour, (legend.get(name)?.[1] ?? 0) + 1]);
    pen.fillStyle = colour;
    pen.fillRect(...corner(index), filled, filled);
  }
  if (map.valid && !folded) pen.strokeRect(-1, -1, map.valid[1] * size + 0.5, map.valid[0] * size + 0.5);
  for (const index of size < 8 && errors.length <= MAX_RINGS ? errors : []) {
    pen.strokeRect(...corner(index).map((at) => at - 4.5), size + 9, size + 9);
  }
  for (const [name, [colour, number]] of legend) {
    const key = add(side, "span", { className: "key", textContent: `${name}: ${number}` });
    key.style.setProperty("--colour", colour);
  }

  const picture = pen.getImageData(0, 0, canvas.width, canvas.height);
  let selected;
  const select = (index) => {
    selected = index;
    detail.textContent = describe(map, index);
    pen.putImageData(picture, 0, 0);
    pen.strokeRect(...corner(index).map((at) => at - 0.5), size, size);
  };
  canvas.addEventListener("mousemove", (event) => {
    const box = canvas.getBoundingClientRect();
    const cell = (offset) => Math.max(0, Math.floor(offset / size));
    const index = cell(event.clientY - box.top) * cols + Math.min(cols - 1, cell(event.clientX - box.left));
    if (index < count) select(index);
  });
  if (errors.length > 0) {
    const next = () => select(errors.find((index) => index > selected) ?? errors[0]);
    add(add(side, "p"), "button", { textContent: "Next error", onclick: next });
  }
  select(errors[0] ?? 0);
}

JSON.parse(document.getElementById("data").textContent).forEach(show);
