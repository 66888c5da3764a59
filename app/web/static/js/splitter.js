// A divider that moves by pointer or by arrow keys. It sets its parent's --share, in per cent.

import { recall, remember } from "./storage.js";

const KEY_STEPS = { ArrowLeft: -2, ArrowUp: -2, ArrowRight: 2, ArrowDown: 2 };

export function enableSplitter(splitter) {
  const parent = splitter.parentElement;
  const attribute = (name) => splitter.getAttribute(`aria-${name}`);
  const key = `splitter:${attribute("controls")}`;

  function moveTo(wanted) {
    const share = Math.min(Math.max(wanted, attribute("valuemin")), attribute("valuemax"));
    parent.style.setProperty("--share", `${share}%`);
    splitter.setAttribute("aria-valuenow", Math.round(share));
    remember(key, share);
  }

  splitter.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  });

  splitter.addEventListener("pointermove", (event) => {
    if (splitter.hasPointerCapture(event.pointerId)) {
      const { x, y, width, height } = parent.getBoundingClientRect();
      const isVertical = attribute("orientation") === "vertical";
      moveTo(100 * (isVertical ? (event.clientX - x) / width : (event.clientY - y) / height));
    }
  });

  splitter.addEventListener("keydown", (event) => {
    if (event.key in KEY_STEPS) {
      event.preventDefault();
      moveTo(Number(attribute("valuenow")) + KEY_STEPS[event.key]);
    }
  });

  moveTo(recall(key) ?? attribute("valuenow"));
}
