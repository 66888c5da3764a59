// The colours of code, for the editor and for listings alike. css/code.css styles the classes.

import { cppLanguage, highlightCode, pythonLanguage, tagHighlighter, tags } from "../vendor/codemirror.js";

/** By a listing's class, which names a submission's language or that of a fenced block in a statement. */
const GRAMMARS = {
  "language-triton": pythonLanguage,
  "language-python": pythonLanguage,
  "language-cuda": cppLanguage,
  "language-cpp": cppLanguage,
};

export const highlighter = tagHighlighter([
  { tag: [tags.keyword, tags.standard(tags.typeName)], class: "code-keyword" },
  { tag: tags.comment, class: "code-comment" },
  { tag: tags.string, class: "code-string" },
  { tag: [tags.number, tags.bool, tags.null], class: "code-constant" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], class: "code-call" },
  { tag: [tags.function(tags.definition(tags.variableName)), tags.meta], class: "code-definition" },
]);

function span(className, text = "") {
  return Object.assign(document.createElement("span"), { className, textContent: text });
}

/** Colours the listings in `element`, and gives each of their lines an element of its own. */
export function highlightListings(element) {
  for (const listing of element.querySelectorAll("code[class^=language-]")) {
    const source = listing.textContent.trimEnd();
    let line = span("line");
    listing.replaceChildren(line);

    const addText = (text, className) => line.append(className ? span(className, text) : text);
    const endLine = () => {
      line.append("\n");
      line = listing.appendChild(span("line"));
    };
    highlightCode(source, GRAMMARS[listing.className].parser.parse(source), highlighter, addText, endLine);
  }
}
