// Opens and closes a kernel's Triton IR or PTX, which is fetched only when it is asked for.

import { onClick } from "./dom.js";
import { getText } from "./server.js";

onClick("[data-text]", async (button) => {
  const listing = document.getElementById(button.getAttribute("aria-controls"));
  listing.hidden = !listing.hidden;
  button.setAttribute("aria-expanded", !listing.hidden);

  if (!listing.hidden) {
    listing.textContent = await getText(button.dataset.text).catch((error) => error.message);
  }
});
