// The counters beside the editor's lines. A note moves with its line, and goes when that line is edited.

import { gutter, GutterMarker, RangeSet, StateEffect, StateField } from "../vendor/codemirror.js";

/** Its value is a list of notes, as app/web/margin.py makes them. */
export const setMargin = StateEffect.define();

class Note extends GutterMarker {
  constructor(note) {
    super();
    this.note = note;
  }

  toDOM() {
    const { label, details, is_finding: isFinding } = this.note;
    const className = isFinding ? "margin-note finding" : "margin-note";
    return Object.assign(document.createElement("span"), { className, textContent: label, title: details.join("\n") });
  }
}

const notes = StateField.define({
  create: () => RangeSet.empty,

  update(marks, { changes, effects, newDoc, startState }) {
    const effect = effects.find((candidate) => candidate.is(setMargin));
    if (effect) {
      return RangeSet.of(effect.value.map((note) => new Note(note).range(newDoc.line(note.line).from)));
    }

    const isUntouched = (from) => !changes.touchesRange(from, startState.doc.lineAt(from).to);
    return changes.empty ? marks : marks.update({ filter: isUntouched }).map(changes);
  },
});

export const margin = [notes, gutter({ class: "margin", markers: (view) => view.state.field(notes) })];
