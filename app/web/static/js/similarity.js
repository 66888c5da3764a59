// Colours a pair of sources once it is opened, and marks the lines that they share.

import { highlightListings } from "./highlighting.js";

function mark(pair) {
  highlightListings(pair);
  for (const side of pair.querySelectorAll("[data-shared]")) {
    const lines = side.querySelectorAll(".line");
    for (const number of side.dataset.shared.split(" ")) {
      lines[number - 1]?.classList.add("shared");
    }
  }
}

for (const pair of document.querySelectorAll(".pair")) {
  if (pair.open) {
    mark(pair);
  } else {
    pair.addEventListener("toggle", () => mark(pair), { once: true });
  }
}
