// Keeps an element showing a submission's result. The server draws it; events only say when to ask again.

export function showError(element, message) {
  const paragraph = document.createElement("p");
  paragraph.className = "error";
  paragraph.textContent = message;
  element.replaceChildren(paragraph);
}

/** Resolves once the element shows the verdict. */
export function followSubmission(element, id) {
  const events = new EventSource(`/api/v1/submissions/${id}/events`);
  let drawing = Promise.resolve();

  async function draw() {
    const response = await fetch(`/submissions/${id}/result`, { redirect: "error" });
    if (!response.ok) {
      throw new Error(`The result could not be loaded (status ${response.status}).`);
    }
    element.innerHTML = await response.text();
  }

  // One request at a time, so that an older state never replaces a newer one. The next makes up for a failure.
  function redraw() {
    drawing = drawing.then(draw, draw);
    return drawing;
  }

  return new Promise((resolve, reject) => {
    events.addEventListener("queued", redraw);
    events.addEventListener("running", redraw);
    events.addEventListener("finished", () => {
      events.close();
      resolve(redraw());
    });

    // After a dropped connection the browser tries again by itself. After a refusal it gives up.
    events.addEventListener("error", () => {
      if (events.readyState === EventSource.CLOSED) {
        reject(new Error(`The connection was lost. The result will be at /submissions/${id}.`));
      }
    });
  });
}
