// A tensor as a grid of cells. Columns span its last axis, and rows all the others. A vector is wrapped.

const MAX_CELL = 18;
const MAX_WIDTH = 300;
const MAX_HEIGHT = 190;
const MIN_SIDE = 48;
const SMALLEST_RULED_CELL = 4;
const MAX_STRAY_ROWS = 4;

function shape(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  Object.entries(attributes).forEach(([key, value]) => element.setAttribute(key, value));
  return element;
}

export class TensorMap {
  /** It has room for the nearest of the `strays`. A vector that is used as a matrix is wrapped at its `pitch`. */
  constructor(tensor, size, strays, pitch) {
    this.shape = tensor.shape;
    this.size = size;

    const isVector = this.size === Math.max(...tensor.shape) || tensor.shape.at(-1) === 1;
    const wrapped = pitch ?? Math.max(32, 2 ** Math.round(Math.log2(2 * this.size) / 2));
    this.isWrapped = isVector && this.size > wrapped;
    const reach = Math.max(this.size, strays.at(-1)?.end ?? 1);
    this.columns = isVector ? Math.min(wrapped, reach) : tensor.shape.at(-1) || 1;

    const rows = Math.ceil(this.size / this.columns);
    const room = Math.max(MAX_STRAY_ROWS, rows >> 2);
    this.top = Math.max(-room, Math.min(0, Math.floor((strays[0]?.first ?? 0) / this.columns)));
    this.bottom = Math.min(rows + room, Math.max(rows, 1, Math.ceil((strays.at(-1)?.end ?? 0) / this.columns)));
  }

  /** Such as "[2, 5]". An element outside has only its flat index. */
  place(index) {
    if (index < 0 || index >= this.size) {
      return `[${index}]`;
    }

    let stride = this.size;
    return `[${this.shape.map((length) => Math.floor(index / (stride /= length)) % length).join(", ")}]`;
  }

  /** `layers` has runs for each class, from the lowest up. `onPick` hears of the element that is clicked. */
  draw(layers, marked, onPick) {
    const rows = this.bottom - this.top;
    const square = Math.min(MAX_CELL, MAX_WIDTH / this.columns, MAX_HEIGHT / rows);
    const side = (cells) => cells * Math.max(square, Math.min(MAX_CELL, MIN_SIDE / cells));
    const svg = shape("svg", {
      viewBox: `0 ${this.top} ${this.columns} ${rows}`,
      width: side(this.columns),
      height: side(rows),
      preserveAspectRatio: "none",
      "aria-hidden": true,
    });

    for (const [name, runs] of Object.entries({ whole: [{ first: 0, end: this.size }], ...layers })) {
      if (runs.length) {
        svg.append(shape("path", { class: name, d: runs.map((run) => this.#outline(run)).join("") }));
      }
    }
    if (square >= SMALLEST_RULED_CELL) {
      svg.append(shape("path", { class: "rules", d: this.#rules(rows) }));
    }
    if (marked !== null) {
      const row = Math.floor(marked / this.columns);
      const centre = `M${marked - row * this.columns + 0.5} ${row + 0.5}h0`;
      if (row >= this.top && row < this.bottom) {
        svg.append(shape("path", { class: "mark", d: centre }), shape("path", { class: "mark-centre", d: centre }));
      }
    }

    svg.addEventListener("click", ({ clientX, clientY }) => {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
      onPick(Math.floor(y) * this.columns + Math.floor(x));
    });
    return svg;
  }

  /** The rest of a row, whole rows, and the start of a row. */
  #outline(run) {
    const { columns } = this;
    const end = Math.min(run.end, this.bottom * columns);
    let path = "";
    for (let at = Math.max(run.first, this.top * columns); at < end; ) {
      const row = Math.floor(at / columns);
      const column = at - row * columns;
      const width = Math.min(columns - column, end - at);
      const height = width === columns ? Math.floor((end - at) / columns) : 1;
      path += `M${column} ${row}h${width}v${height}h${-width}z`;
      at += width * height;
    }
    return path;
  }

  #rules(rows) {
    const across = Array.from({ length: rows - 1 }, (_, row) => `M0 ${this.top + row + 1}h${this.columns}`);
    const down = Array.from({ length: this.columns - 1 }, (_, column) => `M${column + 1} ${this.top}v${rows}`);
    return [...across, ...down].join("");
  }
}
