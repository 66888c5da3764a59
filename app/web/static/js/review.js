// Puts each comment, and the form for a new one, under its line. Without this they follow the source.

import { highlightListings } from "./highlighting.js";

const review = document.querySelector("#review");
highlightListings(review);

const lines = [...review.querySelectorAll(".source .line")];
const form = review.querySelector("#new-comment");

/** After the comments that the line has already. */
function placeBelow(number, element) {
  review.querySelector(".source code").insertBefore(element, lines[number] ?? null);
}

for (const comment of review.querySelectorAll("[data-below]")) {
  placeBelow(Number(comment.dataset.below), comment);
}
review.querySelector(":target")?.scrollIntoView({ block: "center" });

if (form) {
  review.classList.add("commentable");
  lines.forEach((line, index) => {
    line.addEventListener("click", (event) => {
      const gutter = Number.parseFloat(getComputedStyle(line, "::before").width);
      if (event.clientX - line.getBoundingClientRect().left < gutter) {
        form.elements.line.value = index + 1;
        placeBelow(index + 1, form);
        form.elements.text.focus();
      }
    });
  });
}
