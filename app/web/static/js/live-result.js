// Keeps an element showing a submission's result. The server draws it; events only say when to ask again.

import { onClick, showError } from "./dom.js";
import { getText, pause, post } from "./server.js";

const RETRY_MILLISECONDS = 1500;
const FINAL_STATUSES = ["finished", "cancelled"];

/** Yields the submission's latest state after each change, and null whenever the connection breaks. */
async function* statesOf(id) {
  for (;;) {
    const events = new EventSource(`/api/v1/submissions/${id}/events`);
    let news = Promise.withResolvers();
    let latest;
    let isBroken = false;

    for (const status of ["queued", "running", ...FINAL_STATUSES]) {
      events.addEventListener(status, (event) => {
        latest = JSON.parse(event.data);
        if (FINAL_STATUSES.includes(status)) {
          events.close();
        }
        news.resolve();
      });
    }

    // The browser would reconnect by itself, but gives up for good if a proxy answers with an error meanwhile.
    events.addEventListener("error", () => {
      events.close();
      isBroken = true;
      news.resolve();
    });

    try {
      while (!isBroken) {
        await news.promise;
        news = Promise.withResolvers();
        yield isBroken ? null : latest;
      }
    } finally {
      events.close();
    }
    await pause(RETRY_MILLISECONDS);
  }
}

/** Tries until the server answers, and resolves with the HTML. Throws if it refuses. */
async function draw(element, id, shown) {
  for (;;) {
    try {
      const html = await getText(`/submissions/${id}/result`);
      // An earlier event may have fetched the final result. Drawing it again would close what has been opened.
      if (html === shown && !element.querySelector(".refusal")) {
        return html;
      }

      const wasOnCancel = document.activeElement.matches("[data-cancel]");
      element.innerHTML = html;
      if (wasOnCancel) {
        (element.querySelector("[data-cancel]") ?? element).focus();
      }
      return html;
    } catch (error) {
      if (error.mayPass === false) {
        throw error;
      }
      showError(element, new Error("The connection was lost. Your submission is safe; trying again…"));
      await pause(RETRY_MILLISECONDS);
    }
  }
}

/** Resolves with the submission once the element shows how it ended. `onDraw` hears of each step. */
export async function followSubmission(element, id, onDraw = () => {}) {
  let shown;
  for await (const state of statesOf(id)) {
    shown = await draw(element, id, shown);
    onDraw();
    if (FINAL_STATUSES.includes(state?.status)) {
      return state;
    }
  }
}

onClick("[data-cancel]", (button) => {
  const element = button.closest("#result");
  post(`/api/v1/submissions/${button.dataset.cancel}/cancel`).catch((error) => showError(element, error));
});
