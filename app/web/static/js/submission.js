// A submission's own page.

import "./compiled-code.js";
import { onClick, showError } from "./dom.js";
import { highlightListings } from "./highlighting.js";
import { followSubmission } from "./live-result.js";
import "./picture/picture.js";

const result = document.querySelector("#result");
const lineAt = (button) => document.querySelector(`.source .line:nth-child(${button.dataset.line})`);

highlightListings(document);

const failedAt = result.querySelector("[data-line]:not(.counters *, .profile *)");
if (failedAt) {
  lineAt(failedAt)?.classList.add("error-line");
}
onClick("[data-line]", (button) => lineAt(button)?.scrollIntoView({ block: "center" }));

if (result.dataset.unfinished) {
  // The finished page has more than the result: the performance panel and the marked line.
  followSubmission(result, result.dataset.unfinished).then(
    () => location.reload(),
    (error) => showError(result, error),
  );
}
