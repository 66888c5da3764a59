// <kernel-picture>: which elements of each tensor one program of one launch has touched.

import { common, inside, merged, outside, pitchOf, runsOf, total } from "./spans.js";
import { TensorMap } from "./tensor-map.js";

const VERBS = { read: "Reads", write: "Writes", atomic: "Updates" };

const isAt = (program, block) => String(program.block) === String(block);
const named = (block) => `(${block.join(",")})`;
const changes = (access) => access !== "read";

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

class KernelPicture extends HTMLElement {
  #picture;
  #launches;
  #programs;

  connectedCallback() {
    const { launches, launch_count: count, fault } = (this.#picture = JSON.parse(this.dataset.picture));
    this.#launches = this.querySelector("select");
    this.#programs = this.querySelector("input");

    const option = ({ number, kernel }) => new Option(`${number} of ${count}: ${kernel}`);
    this.#launches.replaceChildren(...launches.map(option));
    this.#launches.selectedIndex = Math.max(0, launches.findIndex(({ number }) => number === fault?.launch));
    this.#launches.onchange = () => this.#openLaunch();
    this.#programs.oninput = () => this.#draw();
    this.#openLaunch();
  }

  get #launch() {
    return this.#picture.launches[this.#launches.selectedIndex];
  }

  /** If it is in the launch that shows. */
  get #fault() {
    return this.#picture.fault?.launch === this.#launch.number ? this.#picture.fault : null;
  }

  #openLaunch() {
    const { programs } = this.#launch;
    this.#programs.max = programs.length - 1;
    this.#programs.disabled = programs.length === 1;
    this.#choose(Math.max(0, programs.findIndex((program) => isAt(program, this.#fault?.block))));
  }

  #choose(number) {
    this.#programs.value = number;
    this.#draw();
  }

  #draw() {
    const { programs, grid } = this.#launch;
    const program = programs[this.#programs.value];
    const all = grid[0] * grid[1] * grid[2];
    const kept = programs.length < all ? `, of which ${programs.length} are drawn` : "";
    this.querySelector("output").value = `${named(program.block)} in a grid of ${grid.join(" × ")}${kept}`;
    this.#programs.ariaValueText = named(program.block);

    const remark = this.querySelector(".remark");
    const partial = program.is_partial ? "This program's accesses are too scattered to draw them all." : "";
    remark.textContent = `${this.#faultInWords()} ${partial}`.trim();
    remark.hidden = !remark.textContent;

    const touched = new Set(programs.flatMap(({ spans }) => spans.map(([number]) => number)));
    const figures = this.#picture.tensors.flatMap((tensor, number) =>
      touched.has(number) ? this.#figure(tensor, number, program) : [],
    );
    this.querySelector(".tensors").replaceChildren(...figures);
  }

  #faultInWords() {
    const fault = this.#fault;
    if (!fault) {
      return "";
    }

    const place = fault.tensor === null ? "outside these tensors" : `in ${this.#picture.tensors[fault.tensor].name}`;
    if (!fault.rival) {
      return `The fault is in program ${named(fault.block)}, ${place}.`;
    }
    return isAt(fault, fault.rival)
      ? `Two threads of program ${named(fault.block)} race, ${place}.`
      : `Programs ${named(fault.block)} and ${named(fault.rival)} race, ${place}.`;
  }

  /** What one side of the race changes and the other touches. Within one program, only the element found. */
  #contested(number, program) {
    const fault = this.#fault;
    if (!fault?.rival || fault.tensor !== number || !(isAt(program, fault.block) || isAt(program, fault.rival))) {
      return [];
    }

    const programAt = (block) => this.#launch.programs.find((each) => isAt(each, block));
    const [one, other] = [fault.block, fault.rival].map(programAt);
    const spoilt = (writer, reader) => common(runsOf(writer, number, changes), runsOf(reader, number));
    const between = one && other && one !== other ? [...spoilt(one, other), ...spoilt(other, one)] : [];
    return merged([...between, { first: fault.element, end: fault.element + 1 }]);
  }

  #figure(tensor, number, program) {
    const { programs } = this.#launch;
    const size = tensor.shape.reduce((product, length) => product * length, 1);
    const byAll = merged(programs.flatMap((each) => runsOf(each, number)));
    const everyProgram = this.#picture.launches.flatMap((launch) => launch.programs);
    const map = new TensorMap(tensor, size, outside(byAll, size), pitchOf(everyProgram, number));

    const own = (kind) => [kind, inside(runsOf(program, number, (access) => access === kind), size)];
    const layers = {
      others: inside(byAll, size),
      ...Object.fromEntries(Object.keys(VERBS).map(own)),
      stray: outside(runsOf(program, number), size),
      race: this.#contested(number, program),
    };

    const pick = (index) => {
      const covers = ({ first, end }) => first <= index && index < end;
      const touches = (isWanted) => (each) => runsOf(each, number, isWanted).some(covers);
      const found = [programs.findIndex(touches(changes)), programs.findIndex(touches())].find((at) => at >= 0);
      this.#choose(found ?? this.#programs.value);
    };
    const marked = this.#fault?.tensor === number ? this.#fault.element : null;

    const lines = Object.entries({ ...VERBS, stray: "Strays to", race: "Races for" })
      .filter(([kind]) => layers[kind].length)
      .map(([kind, verb]) => element("div", { className: kind }, `${verb} ${extent(layers[kind], map, tensor.unit)}`));
    const layout = `[${tensor.shape.join(", ")}]${map.isWrapped ? `, in rows of ${map.columns}` : ""}`;
    const title = element("div", {}, element("code", {}, tensor.name), ` ${layout}`);
    return element("figure", {}, title, map.draw(layers, marked, pick), element("figcaption", {}, ...lines));
  }
}

function extent(runs, map, unit) {
  const [count, first, last] = [total(runs), map.place(runs[0].first), map.place(runs.at(-1).end - 1)];
  return count === 1 ? `1 ${unit}: ${first}` : `${count.toLocaleString("en")} ${unit}s: ${first} to ${last}`;
}

customElements.define("kernel-picture", KernelPicture);
