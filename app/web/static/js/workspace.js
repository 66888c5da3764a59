// A problem's page: joins the editor, the tabs and the server.

import "./compiled-code.js";
import { CustomInput } from "./custom-input.js";
import { onClick, showError } from "./dom.js";
import { Drafts } from "./drafts/drafts.js";
import { highlightListings } from "./highlighting.js";
import { enableLessons } from "./lessons.js";
import { followSubmission } from "./live-result.js";
import "./picture/picture.js";
import { getText, post } from "./server.js";
import { enableSplitter } from "./splitter.js";
import { preference } from "./storage.js";
import { Tabs } from "./tabs.js";

const { problem, user, unfinished } = document.querySelector("#solving").dataset;
const result = document.querySelector("#result");

const drafts = new Drafts(problem, user, updateButtons);
const customInput = new CustomInput(preference("inputs", problem, user));
const readingTabs = new Tabs(document.querySelector("#reading"));
const consoleTabs = new Tabs(document.querySelector("#console"));
let isBusy = false;

function updateButtons() {
  // Not `disabled`, which would take the focus away from the button.
  for (const button of document.querySelectorAll("#run, #run-custom, #profile, #submit")) {
    button.setAttribute("aria-disabled", isBusy || !drafts.current.isOpen);
  }
}

function setBusy(busy) {
  isBusy = busy;
  updateButtons();
}

/** One submission at a time. A refusal is shown where the learner can mend it. */
async function alone(work) {
  if (isBusy) {
    return;
  }

  setBusy(true);
  try {
    await work();
  } catch (error) {
    if (error.argument) {
      consoleTabs.open("custom");
      customInput.blame(error);
    } else {
      result.replaceChildren();
      showResult();
      showError(result, error);
    }
  } finally {
    setBusy(false);
  }
}

function showResult() {
  if (document.activeElement.closest("#custom")) {
    document.querySelector("#result-tab").focus();
  }
  consoleTabs.open("result");
  result.scrollIntoView({ block: "nearest" });
}

function announce() {
  const parts = [...result.querySelectorAll("h2, .summary")];
  document.querySelector("#announcement").textContent = parts.map((part) => part.textContent).join(". ");
}

/** The server decides whether a Submit has used an attempt. If it cannot be asked, the count is left out. */
async function recountAttempts() {
  const counts = document.querySelectorAll(".attempts-left");
  if (counts.length) {
    const page = new DOMParser().parseFromString(await getText(location.pathname).catch(() => ""), "text/html");
    counts.forEach((count) => (count.textContent = page.getElementById(count.id)?.textContent ?? ""));
  }
}

/** With the result that shows, which is this submission's. */
function markEditor(submission, { scrolls }) {
  const notes = JSON.parse(result.querySelector("[data-margin]")?.dataset.margin ?? "[]");
  drafts.editorOf(submission.language)?.mark(submission, notes, { scrolls });
}

/** `sent` is the source as the editor had it, if this page sent it. */
async function follow(id, sent) {
  const submission = await followSubmission(result, id, announce);
  markEditor({ ...submission, source: sent ?? submission.source }, { scrolls: true });
  if (submission.mode === "submit") {
    if (submission.verdict === "accepted") {
      document.querySelector("#solved").hidden = false;
      document.querySelectorAll(".uncounted").forEach((notice) => notice.remove());
    }
    recountAttempts();
    // Opening the current tab again brings it up to date.
    readingTabs.open(submission.timing ? "performance" : readingTabs.current);
  } else if (readingTabs.current === "submissions") {
    readingTabs.open("submissions");
  }
  return submission;
}

function grade(mode, inputs) {
  const { name: language, editor, isOpen } = drafts.current;
  if (!isOpen) {
    return;
  }

  drafts.save();
  alone(async () => {
    const { source } = editor;
    const gpu = document.querySelector(".gpu:not([hidden])")?.value || undefined;
    const { id } = await post("/api/v1/submissions", { problem, language, source, mode, inputs, gpu });
    editor.clearMarks();
    result.replaceChildren();
    showResult();

    const { failure } = await follow(id, source);
    if (failure?.argument) {
      consoleTabs.open("custom");
      customInput.blame(failure);
    }
  });
}

function onShortcut(event) {
  const hasModifier = event.ctrlKey || event.metaKey;
  if (hasModifier && event.key === "s") {
    event.preventDefault();
    drafts.save();
  }
  if (hasModifier && event.key === "Enter" && !event.target.closest("a")) {
    event.preventDefault();
    document.querySelector(event.shiftKey ? "#submit" : "#run")?.click();
  }
}

onClick("#run, #run-custom", () => grade("run", consoleTabs.current === "custom" ? customInput.values : undefined));
onClick("#profile", () => grade("profile"));
onClick("#submit", () => grade("submit"));
document.addEventListener("keydown", onShortcut);
document.querySelectorAll(".splitter").forEach(enableSplitter);
highlightListings(document.querySelector("#problem"));
updateButtons();
enableLessons(readingTabs, consoleTabs, customInput);
drafts.followAddress().catch((error) => showError(result, error));

const earlier = result.querySelector("[data-graded]");
if (earlier) {
  markEditor(JSON.parse(earlier.dataset.graded), { scrolls: false });
}
if (unfinished) {
  alone(() => follow(unfinished));
}

const figure = document.querySelector("#figure[data-module]");
if (figure) {
  const { mount } = await import(figure.dataset.module);
  mount(figure);
}
