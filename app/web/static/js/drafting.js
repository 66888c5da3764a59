// An editor and a draft for each of the problem's languages, the switch between them, and the buttons that
// replace what is in an editor.

import { onClick, showError } from "./dom.js";
import { Editor } from "./editor.js";
import { getText } from "./server.js";
import { draftOf } from "./storage.js";

function report(text, canUndo = false) {
  const state = document.querySelector("#draft-state");
  // A screen reader speaks each time that the text is set.
  if (state.textContent !== text) {
    state.textContent = text;
  }
  document.querySelector("#undo").hidden = !canUndo;
}

/** `isOpen` says whether the server takes submissions in the language. */
function openLanguage(element, problem, user) {
  const { onlyIn: name, label, starter } = element.dataset;
  // Triton's key names no language, so that drafts saved under it stay within reach.
  const draft = draftOf(name === "triton" ? "source" : `source-${name}`, problem, user);

  const editor = new Editor(element, { name, label }, draft.load() ?? starter, (source) => {
    const isSaved = draft.save(source === starter ? null : source);
    report(isSaved ? "Draft saved" : "This browser cannot save your draft");
  });
  return { name, starter, editor, isOpen: "open" in element.dataset };
}

export class Drafts {
  #switch = document.querySelector("#language");
  #languages;
  #lastChoice;
  #onSwitch;

  /** The language that shows, with its editor. */
  current;

  constructor(problem, user, onSwitch) {
    const elements = [...document.querySelector("#editor").children];
    this.#languages = elements.map((element) => openLanguage(element, problem, user));
    this.#lastChoice = draftOf("language", problem, user);
    this.#onSwitch = onSwitch;
    this.#show(this.#named(this.#lastChoice.load()) ?? this.#languages[0]);

    this.#switch?.addEventListener("change", () => this.#choose(this.#switch.value));
    onClick("#undo", () => this.current.editor.undo());
    onClick("#reset", () => this.#replace(this.current.starter, "Starter restored"));
    onClick("[data-line]", (button) => this.#goToLine(button.dataset));
    onClick("[data-load-source]", (button) =>
      this.#load(button.dataset).catch((error) => showError(button.closest("[role=tabpanel]"), error)),
    );
  }

  #named(name) {
    return this.#languages.find((language) => language.name === name);
  }

  #show(language) {
    this.current = language;
    if (this.#switch) {
      this.#switch.value = language.name;
    }
    for (const element of document.querySelectorAll("[data-only-in]")) {
      element.hidden = element.dataset.onlyIn !== language.name;
    }
    report(language.editor.source === language.starter ? "" : "Draft restored");
  }

  #choose(name) {
    const language = this.#named(name);
    if (language && language !== this.current) {
      this.#show(language);
      this.#lastChoice.save(name);
      this.#onSwitch();
    }
  }

  #replace(source, text) {
    const { editor } = this.current;
    if (source !== editor.source) {
      editor.replace(source);
      report(text, true);
    }
  }

  #goToLine({ language, line }) {
    this.#choose(language);
    this.current.editor.goToLine(Number(line));
  }

  async #load({ language, loadSource: id }) {
    const source = await getText(`/submissions/${id}/source`);
    this.#choose(language);
    this.#replace(source, "Submission loaded");
  }
}
