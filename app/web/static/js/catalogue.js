// Applies the filters as they change. The server does the filtering, so an address can be shared.

import { getText } from "./server.js";

const form = document.querySelector("#filters");
let latest;

async function applyFilters() {
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  const address = chosen.length ? `/?${new URLSearchParams(chosen)}` : "/";
  latest = address;

  const page = new DOMParser().parseFromString(await getText(address), "text/html");
  if (address === latest) {
    for (const part of ["#tracks", "#path", "#match-count"]) {
      document.querySelector(part).replaceChildren(...page.querySelector(part).childNodes);
    }
    history.replaceState(null, "", address);
  }
}

form.addEventListener("input", () => applyFilters().catch(() => form.submit()));

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    form.elements.search.focus();
  }
});
