// An editor and a draft for each of the problem's languages, the switch between them, and the buttons that
// replace what is in an editor.

import { onClick, showError } from "../dom.js";
import { Editor } from "../editor.js";
import { getText } from "../server.js";
import { preference } from "../storage.js";
import { AccountDraft } from "./account-draft.js";
import { GuestDraft } from "./guest-draft.js";
import { History } from "./history.js";
import { showStatus } from "./status.js";
import { claimStoredWork } from "./unsent.js";

export class Drafts {
  #switch = document.querySelector("#language");
  #editors = document.querySelector("#editor");
  #problem;
  #languages;
  #lastChoice;
  #onSwitch;

  /** The language that shows, with its editor. */
  current;

  constructor(problem, user, onSwitch) {
    claimStoredWork(user);

    this.#problem = problem;
    this.#languages = [...this.#editors.children].map((element) => this.#open(element, problem, user));
    this.#lastChoice = preference("language", problem, user);
    this.#onSwitch = onSwitch;
    const name = this.#lastChoice.load() ?? this.#editors.dataset.lastWrittenIn;
    this.#show(this.#named(name) ?? this.#languages[0]);

    this.#listenToButtons();
    this.#listenToWindow();
  }

  editorOf(name) {
    return this.#named(name)?.editor;
  }

  /** Without waiting for a pause in the typing. */
  save() {
    for (const { draft } of this.#languages) {
      draft.save();
    }
  }

  /** A link from another page may name a language to show, or a submission to load. */
  async followAddress() {
    const { name, id } = location.hash.match(/^#(in-(?<name>\w+)|source-of-(?<id>[\w-]+))$/)?.groups ?? {};
    if (!name && !id) {
      return;
    }

    // A reload must not undo what the learner does next.
    history.replaceState(null, "", location.pathname + location.search);
    if (name) {
      this.#choose(name);
      return;
    }

    const { problem, language, source } = JSON.parse(await getText(`/api/v1/submissions/${id}`));
    if (problem !== this.#problem || !this.#named(language)) {
      throw new Error("That submission is for another problem or language.");
    }
    this.#choose(language);
    this.#replace(source, "Submission loaded");
    this.#editors.scrollIntoView({ block: "nearest" });
  }

  #open(element, problem, user) {
    const { onlyIn: name, label, starter, draft: saved } = element.dataset;
    // `isOpen` says whether the server takes submissions in the language.
    const language = { name, starter, isOpen: "open" in element.dataset };

    const subject = { problem, language: name, user, starter };
    const listener = {
      onState: () => this.#report(),
      onSource: (source) => {
        language.editor.replace(source);
        language.event = { text: "Newer draft opened" };
        this.#report();
      },
    };
    language.draft = user ? new AccountDraft(subject, JSON.parse(saved), listener) : new GuestDraft(subject, listener);
    language.event = { text: language.draft.source === starter ? "" : "Draft restored" };

    language.editor = new Editor(element, { name, label }, language.draft.source, (source) => {
      // This may be an undo, which replaces the whole source again.
      const followsReplacement = language.event?.canUndo ?? false;
      language.event = null;
      language.draft.edit(source, followsReplacement);
    });
    return language;
  }

  #listenToButtons() {
    new History(
      () => this.current,
      (source) => this.#replace(source, "Version restored"),
    );

    this.#switch?.addEventListener("change", () => this.#choose(this.#switch.value));
    onClick("#undo", () => this.current.editor.undo());
    onClick("#reset", () => this.#replace(this.current.starter, "Starter restored"));
    onClick("[data-line]", (button) => this.#goToLine(button.dataset));
    onClick("[data-load-source]", (button) =>
      this.#load(button.dataset).catch((error) => showError(button.closest("[role=tabpanel]"), error)),
    );
    onClick("[data-keep]", (button) => {
      const notice = button.closest(".notice");
      notice.querySelector(".refusal")?.remove();
      this.current.draft.resolve(button.dataset.keep === "this").catch((error) => showError(notice, error));
    });
    onClick("[data-dismiss]", () => {
      this.current.draft.remark = null;
      this.#report();
    });
  }

  #listenToWindow() {
    // If a refresh fails, the next save finds out that the draft is stale.
    const refresh = () => Promise.allSettled(this.#languages.map(({ draft }) => draft.refresh()));

    // Also at once, for a save that the page before this one made as it was leaving.
    refresh();
    addEventListener("focus", refresh);
    document.addEventListener("visibilitychange", () => (document.hidden ? this.save() : refresh()));
    for (const type of ["focusout", "online", "pagehide"]) {
      addEventListener(type, () => this.save());
    }
    addEventListener("beforeunload", (event) => {
      if (this.#languages.some(({ draft }) => draft.state.isAtRisk)) {
        event.preventDefault();
      }
    });
  }

  #named(name) {
    return this.#languages.find((language) => language.name === name);
  }

  #report() {
    showStatus(this.current.draft, this.current.event);
  }

  #show(language) {
    this.current = language;
    if (this.#switch) {
      this.#switch.value = language.name;
    }
    for (const element of document.querySelectorAll("[data-only-in]")) {
      element.hidden = element.dataset.onlyIn !== language.name;
    }
    this.#report();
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
    const { editor, draft } = this.current;
    if (source !== editor.source) {
      editor.replace(source);
      this.current.event = { text, canUndo: true };
      draft.edit(editor.source, true);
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
