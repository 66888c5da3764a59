// Marks the line on which grading failed, with the message under it. An edit of that line clears the mark.

import { Decoration, EditorView, StateEffect, StateField, WidgetType } from "../vendor/codemirror.js";

const MAX_MESSAGE_LENGTH = 300;

/** Its value is a failure with `line` and `message`, or null. */
export const setErrorMark = StateEffect.define();

class Message extends WidgetType {
  constructor(text) {
    super();
    this.text = text;
  }

  toDOM() {
    return Object.assign(document.createElement("div"), { className: "error-message", textContent: this.text });
  }
}

function marksFor(failure, text) {
  if (!failure?.line || failure.line > text.lines) {
    return Decoration.none;
  }

  const line = text.line(failure.line);
  const [headline] = failure.message.trim().split("\n");
  const widget = new Message(headline.slice(0, MAX_MESSAGE_LENGTH));
  return Decoration.set([
    Decoration.line({ class: "error-line" }).range(line.from),
    Decoration.widget({ widget, block: true, side: 1 }).range(line.to),
  ]);
}

export const errorMark = StateField.define({
  create: () => Decoration.none,
  provide: (field) => EditorView.decorations.from(field),

  update(marks, { changes, effects, newDoc, startState }) {
    const effect = effects.find((candidate) => candidate.is(setErrorMark));
    if (effect) {
      return marksFor(effect.value, newDoc);
    }
    if (marks.size === 0) {
      return marks;
    }

    const line = startState.doc.lineAt(marks.iter().from);
    return changes.touchesRange(line.from, line.to) ? Decoration.none : marks.map(changes);
  },
});
