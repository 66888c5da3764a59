// The tiles that each attention kernel reads and writes, and the bytes that they add up to.
// The three stages are the model solution's, with M = N.

const D = 64;
const BYTES_PER_ELEMENT = 4;
const LENGTHS = [64, 100, 128, 200, 256, 400, 512, 1000, 2048, 4096];
const TILES = [16, 32, 64, 128];

// Each matrix lies along the side of S that it shares. Only the axes of length N are drawn to scale.
const MATRICES = {
  Q: { x: 2, y: 58, width: 32, height: 216, label: "Q", labelAt: [18, 48] },
  K: { x: 42, y: 18, width: 216, height: 32, label: "Kᵀ", labelAt: [150, 9] },
  S: { x: 42, y: 58, width: 216, height: 216 },
  V: { x: 42, y: 282, width: 216, height: 32, label: "Vᵀ", labelAt: [150, 325] },
  out: { x: 266, y: 58, width: 32, height: 216, label: "out", labelAt: [282, 48] },
};
const USES = { reads: "Reads", writes: "Writes", held: "Keeps on the chip" };
const SVG_TAGS = new Set(["svg", "g", "rect", "path", "text"]);

// A tile is a matrix with a range of rows of S (queries), a range of its columns (keys), or both.
const KERNELS = [
  {
    name: "1. Scores",
    square: "S",
    lesson: "Each program multiplies a block of queries by a block of keys, and stores one tile of S.",
    steps: ({ blocks }) => blocks * blocks,
    at: (step, sizes) => {
      const { rows, keys } = walk(step, sizes);
      return {
        place: `Program ${step + 1} of ${sizes.blocks ** 2}`,
        reads: [{ name: "Q", rows }, { name: "K", keys }],
        writes: [{ name: "S", rows, keys }],
        done: [{ name: "S", rows: before(rows) }, { name: "S", rows, keys: before(keys) }],
      };
    },
  },
  {
    name: "2. Softmax",
    square: "S → P",
    lesson: "Each program loads one whole row of S, whatever the tile size, and stores its weights over it.",
    steps: ({ N }) => N,
    at: (step, { N }) => {
      const rows = [step, step + 1];
      return {
        place: `Program ${step + 1} of ${N}`,
        reads: [{ name: "S", rows, keys: [0, N] }],
        writes: [{ name: "P", rows, keys: [0, N] }],
        done: [{ name: "P", rows: before(rows) }],
      };
    },
  },
  {
    name: "3. Product",
    square: "P",
    lesson: "Each program walks along the keys, adds up P × V in registers, and stores its rows at the end.",
    steps: ({ blocks }) => blocks * blocks,
    at: (step, sizes) => {
      const { rows, keys, place, isLast } = walk(step, sizes);
      return {
        place,
        reads: [{ name: "P", rows, keys }, { name: "V", keys }],
        writes: isLast ? [{ name: "out", rows }] : [],
        held: isLast ? [] : [{ name: "out", rows }],
        done: [{ name: "out", rows: before(rows) }],
      };
    },
  },
  {
    name: "FlashAttention",
    square: "never stored",
    isFused: true,
    lesson: "One kernel does all three. With a running maximum and sum, it can use a tile of S and drop it.",
    steps: ({ blocks }) => blocks * blocks,
    at: (step, sizes) => {
      const { rows, keys, place, isFirst, isLast } = walk(step, sizes);
      const [queries, output] = [{ name: "Q", rows }, { name: "out", rows }];
      return {
        place,
        reads: [...(isFirst ? [queries] : []), { name: "K", keys }, { name: "V", keys }],
        writes: isLast ? [output] : [],
        held: [...(isFirst ? [] : [queries]), { name: "S", rows, keys }, ...(isLast ? [] : [output])],
        done: [{ name: "out", rows: before(rows) }],
      };
    },
  },
];

function walk(step, { N, tile, blocks }) {
  const [row, column] = [Math.floor(step / blocks), step % blocks];
  const range = (block) => [block * tile, Math.min(N, (block + 1) * tile)];
  return {
    rows: range(row),
    keys: range(column),
    place: `Program ${row + 1} of ${blocks}, key block ${column + 1} of ${blocks}`,
    isFirst: column === 0,
    isLast: column === blocks - 1,
  };
}

function before([start]) {
  return [0, start];
}

// In elements. `once` is Q, K, V and out. `again` is every later load of a tile of Q, K or V.
function traffic({ N, blocks }) {
  return [
    { name: "Three stages", once: 4 * N * D, again: 3 * (blocks - 1) * N * D, scores: 4 * N * N },
    { name: "FlashAttention", once: 4 * N * D, again: 2 * (blocks - 1) * N * D, scores: 0 },
  ].map((method) => ({ ...method, total: method.once + method.again + method.scores }));
}

function asBytes(elements) {
  const bytes = elements * BYTES_PER_ELEMENT;
  const power = Math.max(0, Math.floor(Math.log2(bytes) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(2))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

function make(tag, attributes = {}, ...children) {
  const namespace = SVG_TAGS.has(tag) ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
  const node = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

function drawMatrix({ x, y, width, height }, { N, tile, blocks }, className) {
  const side = MATRICES.S.width;
  const spacing = (side * tile) / N;
  const offsets = spacing < 3 ? [] : Array.from({ length: blocks - 1 }, (_, block) => (block + 1) * spacing);
  const across = height === side ? offsets.map((offset) => `M${x} ${y + offset}h${width}`) : [];
  const down = width === side ? offsets.map((offset) => `M${x + offset} ${y}v${height}`) : [];

  const grid = make("path", { d: [...across, ...down].join("") });
  return make("g", { class: className }, make("rect", { x, y, width, height }), grid);
}

function drawTile({ name, rows = null, keys = null }, { N }, className) {
  const matrix = MATRICES[name === "P" ? "S" : name];
  const span = (origin, length, range) => {
    const [start, end] = range ?? [0, N];
    const thinnest = end > start ? 2 : 0;
    return [origin + (length * start) / N, Math.max(thinnest, (length * (end - start)) / N)];
  };

  const [x, width] = span(matrix.x, matrix.width, keys);
  const [y, height] = span(matrix.y, matrix.height, rows);
  return make("rect", { class: className, x, y, width, height });
}

function drawDiagram(kernel, moment, sizes) {
  const matrices = Object.entries(MATRICES).map(([name, matrix]) =>
    drawMatrix(matrix, sizes, kernel.isFused && name === "S" ? "matrix absent" : "matrix"),
  );
  const tiles = ["done", "held", "reads", "writes"].flatMap((use) =>
    (moment[use] ?? []).map((tile) => drawTile(tile, sizes, `tile ${use}`)),
  );
  const labels = [...Object.values(MATRICES), { label: kernel.square, labelAt: [150, 166] }]
    .filter(({ label }) => label)
    .map(({ label, labelAt: [x, y] }) => make("text", { x, y }, label));
  return [...matrices, ...tiles, ...labels];
}

function describeTiles(use, tiles) {
  const lines = tiles.map(({ name, rows, keys }) => {
    const ranges = [rows, keys].filter(Boolean);
    const [height, width = D] = ranges.map(([start, end]) => end - start);
    const indices = ranges.map((range) => range.join(":")).join(", ");
    const slice = make("span", { class: "slice" }, `${name}[${indices}]`);
    return make("dd", {}, slice, " ", make("span", { class: "amount" }, asBytes(height * width)));
  });
  const details = lines.length ? lines : [make("dd", { class: "amount" }, "nothing")];
  return make("div", { class: use }, make("dt", { class: "keyed" }, USES[use]), ...details);
}

function drawBar(method, longest) {
  let start = 0;
  const parts = ["once", "again", "scores"].map((part) => {
    const [x, width] = [start / longest, method[part] / longest];
    start += method[part];
    return make("rect", { class: part, x: `${100 * x}%`, width: `${100 * width}%`, height: "100%" });
  });

  const label = make("p", {}, make("span", {}, method.name), " ", make("strong", {}, asBytes(method.total)));
  return make("div", { class: "method" }, label, make("svg", { "aria-hidden": "true" }, ...parts));
}

function describeTraffic(sizes) {
  const [staged, fused] = traffic(sizes);
  const cell = (elements) => make("td", {}, elements ? asBytes(elements) : "0");
  const row = (part, text) => {
    const heading = make("th", { scope: "row", class: "keyed" }, text);
    return make("tr", { class: part }, heading, cell(staged[part]), cell(fused[part]));
  };
  const headings = ["Bytes for", staged.name, "Flash"].map((text) => make("th", { scope: "col" }, text));
  const rows = [row("once", "Q, K, V, out"), row("again", "Tiles reread"), row("scores", "S and P")];
  const times = (more, fewer) => `${Number((more / fewer).toFixed(1))} times`;
  const verdict =
    `The three stages move ${times(staged.total, fused.total)} as many bytes, ` +
    `or ${times(staged.once + staged.scores, fused.once)} if the cache serves every tile that is reread.`;

  return [
    drawBar(staged, staged.total),
    drawBar(fused, staged.total),
    make("table", {}, make("thead", {}, make("tr", {}, ...headings)), make("tbody", {}, ...rows)),
    make("p", { class: "ratio" }, verdict),
    make(
      "p",
      { class: "formulas" },
      `With D = ${D} and b = ⌈N / tile⌉ = ${sizes.blocks}, the three stages move `,
      make("span", {}, "4N² + (3b + 1)ND"),
      " values and FlashAttention ",
      make("span", {}, "(2b + 2)ND"),
      `, of ${BYTES_PER_ELEMENT} bytes each.`,
    ),
  ];
}

function slider(name, choices, initial) {
  const attributes = { type: "range", min: 0, max: choices.length - 1, value: choices.indexOf(initial) };
  const input = make("input", { ...attributes, "aria-label": name });
  const shown = make("strong");
  return {
    node: make("label", {}, make("span", {}, `${name} `, shown), input),
    read() {
      const value = choices[input.valueAsNumber];
      shown.textContent = value;
      input.setAttribute("aria-valuetext", value);
      return value;
    },
  };
}

export function mount(element) {
  const length = slider("Tokens N", LENGTHS, 512);
  const tile = slider("Tile size", TILES, 64);
  const tabs = KERNELS.map(({ name }) => make("button", { type: "button" }, name));
  const back = make("button", { type: "button" }, "Back");
  const next = make("button", { type: "button" }, "Next");
  const scrubber = make("input", { type: "range", min: 0, "aria-label": "Step" });
  const diagram = make("svg", { class: "diagram", viewBox: "0 0 300 334", role: "img" });
  const lesson = make("p", { class: "lesson" });
  const account = make("div", { class: "step-account", role: "status" });
  const totals = make("div", { class: "totals" });
  const settings = make("div", { class: "settings" }, length.node, tile.node);

  let current = 0;
  let sizes;

  function show(index, step) {
    current = (index + KERNELS.length) % KERNELS.length;
    const kernel = KERNELS[current];
    scrubber.max = kernel.steps(sizes) - 1;
    scrubber.value = Math.min(step, scrubber.max);
    const moment = kernel.at(scrubber.valueAsNumber, sizes);

    tabs.forEach((tab, position) => tab.setAttribute("aria-pressed", position === current));
    scrubber.setAttribute("aria-valuetext", moment.place);
    diagram.setAttribute("aria-label", `${kernel.name}: the tiles that this step reads and writes`);
    diagram.replaceChildren(...drawDiagram(kernel, moment, sizes));
    lesson.textContent = kernel.lesson;

    const uses = Object.keys(USES)
      .filter((use) => use in moment)
      .map((use) => describeTiles(use, moment[use]));
    account.replaceChildren(make("p", {}, make("strong", {}, moment.place)), make("dl", {}, ...uses));
  }

  function resize() {
    sizes = { N: length.read(), tile: tile.read() };
    sizes.blocks = Math.ceil(sizes.N / sizes.tile);
    totals.replaceChildren(...describeTraffic(sizes));
    show(current, 0);
  }

  function move(by) {
    const step = scrubber.valueAsNumber + by;
    if (step < 0) {
      show(current - 1, Infinity);
    } else if (step > Number(scrubber.max)) {
      show(current + 1, 0);
    } else {
      show(current, step);
    }
  }

  tabs.forEach((tab, index) => tab.addEventListener("click", () => show(index, 0)));
  back.addEventListener("click", () => move(-1));
  next.addEventListener("click", () => move(1));
  scrubber.addEventListener("input", () => move(0));
  settings.addEventListener("input", resize);
  resize();

  const kernels = make("div", { class: "kernel-choice", role: "group", "aria-label": "Kernel" }, ...tabs);
  const stepper = make("div", { class: "stepper" }, back, scrubber, next);
  const story = make("div", { class: "story" }, stepper, lesson, account);
  const scene = make("div", { class: "scene" }, diagram, story);
  element.replaceChildren(make("div", { class: "attention-figure" }, kernels, scene, settings, totals));
}
