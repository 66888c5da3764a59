import { followSubmission, showError } from "./live-result.js";

const form = document.querySelector("#editor");
const result = document.querySelector("#result");
const csrfToken = document.querySelector("meta[name=csrf-token]").content;

async function submit(mode) {
  const response = await fetch("/api/v1/submissions", {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRF-Token": csrfToken },
    body: JSON.stringify({ problem: form.dataset.problem, source: form.elements.source.value, mode }),
  });

  const answer = await response.json();
  if (!response.ok) {
    throw new Error(answer.detail);
  }
  return answer.id;
}

function setBusy(busy) {
  for (const button of form.querySelectorAll("button")) {
    button.disabled = busy;
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  setBusy(true);
  result.replaceChildren();

  try {
    await followSubmission(result, await submit(event.submitter.value));
  } catch (error) {
    showError(result, error.message);
  } finally {
    setBusy(false);
  }
});
