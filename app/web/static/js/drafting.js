// The editor with its draft, and the buttons that replace what is in it.

import { onClick, showError } from "./dom.js";
import { Editor } from "./editor.js";
import { getText } from "./server.js";

export function openEditor(draft) {
  const element = document.querySelector("#editor");
  const state = document.querySelector("#draft-state");
  const undo = document.querySelector("#undo");
  const { starter } = element.dataset;

  function report(text, canUndo = false) {
    // A screen reader speaks each time that the text is set.
    if (state.textContent !== text) {
      state.textContent = text;
    }
    undo.hidden = !canUndo;
  }

  const editor = new Editor(element, draft.load() ?? starter, (source) => {
    const isSaved = draft.save(source === starter ? null : source);
    report(isSaved ? "Draft saved" : "This browser cannot save your draft");
  });

  function replace(source, text) {
    if (source !== editor.source) {
      editor.replace(source);
      report(text, true);
    }
  }

  onClick("#undo", () => editor.undo());
  onClick("#reset", () => replace(starter, "Starter restored"));
  onClick("[data-line]", (button) => editor.goToLine(Number(button.dataset.line)));
  onClick("[data-load-source]", (button) =>
    getText(`/submissions/${button.dataset.loadSource}/source`).then(
      (source) => replace(source, "Submission loaded"),
      (error) => showError(button.closest("[role=tabpanel]"), error),
    ),
  );

  report(editor.source === starter ? "" : "Draft restored");
  return editor;
}
