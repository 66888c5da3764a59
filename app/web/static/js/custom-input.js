// The fields for a learner's own inputs. They hold text, which the server reads.

import { onClick } from "./dom.js";

export class CustomInput {
  #fields = [...document.querySelectorAll("#custom textarea")];
  #error = document.querySelector("#input-error");
  #draft;

  constructor(draft) {
    this.#draft = draft;
    this.#fill(draft.load() ?? JSON.parse(document.querySelector("[data-example]")?.dataset.example ?? "{}"));

    document.querySelector("#custom").addEventListener("input", () => this.#changed());
    onClick("[data-example]", (button) => this.replace(JSON.parse(button.dataset.example)));
  }

  replace(values) {
    this.#fill(values);
    this.#changed();
  }

  get values() {
    return Object.fromEntries(this.#fields.map((field) => [field.name, field.value]));
  }

  /** Shows a refusal beside the field that it names. */
  blame({ argument, message }) {
    this.#clearBlame();
    this.#error.textContent = message;
    this.#error.hidden = false;

    const field = this.#fields.find(({ name }) => name === argument);
    field?.setAttribute("aria-invalid", "true");
    field?.setAttribute("aria-describedby", this.#error.id);
    field?.after(this.#error);
    field?.focus();
    this.#error.scrollIntoView({ block: "nearest" });
  }

  #fill(values) {
    for (const field of this.#fields) {
      field.value = values[field.name] ?? "";
    }
  }

  #changed() {
    this.#draft.save(this.values);
    this.#clearBlame();
  }

  #clearBlame() {
    this.#error.hidden = true;

    for (const field of this.#fields) {
      field.removeAttribute("aria-invalid");
      field.removeAttribute("aria-describedby");
    }
  }
}
