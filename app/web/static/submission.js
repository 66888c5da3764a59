import { followSubmission, showError } from "./live-result.js";

const result = document.querySelector("#result");

if (result.dataset.status !== "finished") {
  followSubmission(result, result.dataset.submission).catch((error) => showError(result, error.message));
}
