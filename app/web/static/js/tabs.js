// A pane's tabs. A panel with an address is fetched afresh each time that it is opened.

import { onClick, showError } from "./dom.js";
import { highlightListings } from "./highlighting.js";
import { getText } from "./server.js";

const panelOf = (tab) => document.getElementById(tab.getAttribute("aria-controls"));

async function load(panel) {
  try {
    panel.innerHTML = await getText(panel.dataset.address);
    highlightListings(panel);
  } catch (error) {
    showError(panel, error);
  }
}

// A button in a panel can give the panel another address.
onClick("[data-panel-address]", async (button) => {
  const panel = button.closest("[role=tabpanel]");
  panel.dataset.address = button.dataset.panelAddress;
  await load(panel);
  panel.querySelector("[aria-pressed=true]")?.focus();
});

export class Tabs {
  #tabs;

  constructor(pane) {
    this.#tabs = [...pane.querySelectorAll("[role=tab]")];
    for (const tab of this.#tabs) {
      tab.addEventListener("click", () => this.open(panelOf(tab).id));
      tab.addEventListener("keydown", (event) => this.#moveByKey(event));
    }
  }

  /** The id of the open panel. */
  get current() {
    return this.#tabs.map(panelOf).find((panel) => !panel.hidden).id;
  }

  open(id) {
    for (const tab of this.#tabs) {
      const panel = panelOf(tab);
      panel.hidden = panel.id !== id;
      tab.setAttribute("aria-selected", !panel.hidden);
      tab.tabIndex = panel.hidden ? -1 : 0;

      if (!panel.hidden && panel.dataset.address) {
        load(panel);
      }
    }
  }

  #moveByKey(event) {
    const index = this.#tabs.indexOf(event.currentTarget);
    const wanted = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (wanted !== undefined) {
      event.preventDefault();
      const tab = this.#tabs.at(wanted % this.#tabs.length);
      tab.focus();
      tab.click();
    }
  }
}
