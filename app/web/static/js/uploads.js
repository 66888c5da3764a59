// Shows an upload's findings as they come.

import { getText, pause } from "./server.js";

const POLL_MILLISECONDS = 1000;

async function follow(section) {
  const address = section.dataset.unfinished;
  for (;;) {
    await pause(POLL_MILLISECONDS);
    try {
      const page = new DOMParser().parseFromString(await getText(address), "text/html");
      const latest = page.querySelector("[data-unfinished]");
      if (!latest) {
        break;
      }
      if (latest.textContent !== section.textContent) {
        section.replaceChildren(...latest.childNodes);
      }
    } catch (error) {
      if (!error.mayPass) {
        break;
      }
    }
  }
  location.replace(address);
}

document.querySelectorAll("[data-unfinished]").forEach(follow);
