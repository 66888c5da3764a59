// Two things that every page does to its elements.

/** Handles clicks on whatever matches `selector`, also in fragments that arrive later. */
export function onClick(selector, handle) {
  document.addEventListener("click", (event) => {
    const element = event.target.closest(selector);
    if (element) {
      handle(element);
    }
  });
}

/** Puts the error's message at the top of `element`, in place of an earlier one. */
export function showError(element, error) {
  const paragraph = document.createElement("p");
  paragraph.className = "notice bad refusal";
  paragraph.role = "alert";
  paragraph.textContent = error.message;

  element.querySelector(".refusal")?.remove();
  element.prepend(paragraph);
}
