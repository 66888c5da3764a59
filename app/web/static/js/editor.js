// CodeMirror, set up for Triton and CUDA C++.

import * as cm from "../vendor/codemirror.js";
import { cudaCompletion, tritonCompletion } from "./completion.js";
import { errorMark, setErrorMark } from "./error-mark.js";
import { highlighter } from "./highlighting.js";
import { margin, setMargin } from "./margin.js";
import { movedLines } from "./moved-lines.js";

// The workspace takes Mod-Enter for Run.
const editingKeys = cm.defaultKeymap.filter(({ key }) => key !== "Mod-Enter");

/** Left to itself, Chrome writes style attributes when text is typed over a selection, which our policy forbids. */
function typeOverSelection({ data, inputType, isComposing }, view) {
  const { state } = view;
  const { from, to, empty } = state.selection.main;
  if (inputType !== "insertText" || !data || isComposing || empty) {
    return false;
  }

  const insert = () => state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  if (!state.facet(cm.EditorView.inputHandler).some((handle) => handle(view, from, to, data, insert))) {
    view.dispatch(insert());
  }
  return true;
}

const extensions = [
  cm.EditorView.cspNonce.of(document.querySelector("meta[name=style-nonce]").content),
  cm.EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
  cm.EditorState.allowMultipleSelections.of(true),
  // On a phone nearly every line would wrap, so there the editor scrolls sideways.
  matchMedia("(width >= 56rem)").matches ? cm.EditorView.lineWrapping : [],
  margin,
  cm.lineNumbers(),
  cm.highlightActiveLine(),
  cm.highlightActiveLineGutter(),
  cm.highlightSpecialChars(),
  cm.highlightSelectionMatches(),
  cm.drawSelection(),
  cm.history(),
  cm.search({ top: true }),
  cm.syntaxHighlighting(highlighter),
  cm.indentUnit.of("    "),
  cm.indentOnInput(),
  cm.bracketMatching(),
  cm.closeBrackets(),
  cm.keymap.of([...cm.closeBracketsKeymap, ...editingKeys, ...cm.searchKeymap, ...cm.historyKeymap, cm.indentWithTab]),
  errorMark,
];

const LANGUAGE_SUPPORT = {
  triton: [cm.python(), tritonCompletion],
  cuda: [cm.cppLanguage, cudaCompletion],
};

/** One language's text, with its own undo history. */
export class Editor {
  #view;

  /** `onEdit` hears of every change but those of `replace`. */
  constructor(parent, { name, label }, source, onEdit) {
    const listener = cm.EditorView.updateListener.of(({ docChanged, transactions }) => {
      if (docChanged && !transactions.some((transaction) => transaction.isUserEvent("replace"))) {
        onEdit(this.source);
      }
    });
    const attributes = cm.EditorView.contentAttributes.of({ "aria-label": `Your solution, in ${label}`, tabindex: "0" });
    this.#view = new cm.EditorView({
      parent,
      doc: source,
      extensions: [extensions, LANGUAGE_SUPPORT[name], attributes, listener],
    });
  }

  get source() {
    return this.#view.state.doc.toString();
  }

  /** One step of the undo history. */
  replace(source) {
    this.#view.dispatch({
      changes: { from: 0, to: this.#view.state.doc.length, insert: source },
      annotations: cm.isolateHistory.of("full"),
      userEvent: "replace",
    });
  }

  undo() {
    cm.undo(this.#view);
    this.#view.focus();
  }

  clearMarks() {
    this.#view.dispatch({ effects: [setErrorMark.of(null), setMargin.of([])] });
  }

  /** Shows what grading `source` found. A note stays with its line, but any edit may have mended the failure. */
  mark({ source, failure }, notes, { scrolls }) {
    const moves = movedLines(source, this.source);
    const moved = notes.map((note) => ({ ...note, line: moves.get(note.line) })).filter(({ line }) => line);
    const effects = [setMargin.of(moved.toSorted((one, other) => one.line - other.line))];

    if (failure?.line && source === this.source) {
      effects.push(setErrorMark.of(failure));
      if (scrolls) {
        effects.push(cm.EditorView.scrollIntoView(this.#startOf(failure.line), { yMargin: 70 }));
      }
    }
    this.#view.dispatch({ effects });
  }

  goToLine(number) {
    this.#view.dispatch({ selection: { anchor: this.#startOf(number) }, scrollIntoView: true });
    this.#view.focus();
  }

  #startOf(number) {
    const text = this.#view.state.doc;
    return text.line(Math.min(number, text.lines)).from;
  }
}
