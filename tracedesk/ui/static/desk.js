// The desk: one item at a time, worked from the keyboard.

import { answerOf } from "./answers.js";
import { call, showFault, showLocalTimes, toast } from "./api.js";

const desk = document.getElementById("desk");
const skipDialog = document.getElementById("skip");
const verdict = () => document.getElementById("verdict");
const questions = () => [...desk.querySelectorAll(".question")];
const draftKey = () => `draft ${desk.dataset.account} ${verdict().dataset.item}`;
const BOUNCE_MS = 250;
let busy = false;
let lastKey;

async function showNext() {
  try {
    desk.innerHTML = await call("POST", desk.dataset.next);
  } catch (error) {
    desk.replaceChildren(document.getElementById("desk-failure").content.cloneNode(true));
    desk.querySelector("[role=alert]").textContent = error.message;
  }
  showLocalTimes(desk);
  scrollTo(0, 0);
  if (!verdict()) return;
  restoreDraft();
  updateComplete();
  focusOn(questions()[0], { preventScroll: true });
}

/** Sends one of the item's actions and moves on. The draft goes only once the server has what it held. */
async function act(action, body) {
  if (busy || !verdict()) return;
  busy = true;
  const item = verdict().dataset.item;
  try {
    const reply = await call("POST", `${desk.dataset.api}/items/${item}/${action}`, body);
    if (action !== "release") localStorage.removeItem(draftKey());
    await showNext();
    const isBack = verdict()?.dataset.item === item && reply.status === "pending";
    if (action === "release" && isBack) toast("This is the only item left for you.");
  } catch (error) {
    await recoverFrom(error, action);
  } finally {
    busy = false;
  }
}

async function recoverFrom(error, action) {
  const isOver = error.code === "ALREADY_COMPLETED" || error.status === 404;
  const message = error.status === 404 ? "That item is no longer in your queue." : error.message.replace(/Item \w+/, "That item");
  if (["NOT_ASKED", "MISSING_SCORES"].includes(error.code)) {
    await showNext();
    if (verdict()) showFault(verdict(), { message: "The queue's questions have changed. Check your answers, then complete it." });
  } else if (isOver && (error.details.scores_kept || action !== "submit")) {
    localStorage.removeItem(draftKey());
    toast(message);
    await showNext();
  } else if (isOver) {
    showFault(verdict(), { message: `${message} These answers were not saved. Later moves on.` });
  } else showFault(verdict(), error);
}

const actions = {
  next: showNext,
  later: () => act("release", { later: true }),
  skip() {
    skipDialog.querySelector("input").value = verdict().elements.note.value;
    skipDialog.showModal();
  },
};

function complete() {
  const unanswered = questions().find((question) => !answerOf(question));
  if (unanswered) return focusOn(unanswered);
  if (document.getElementById("complete").disabled || !verdict().reportValidity()) return;
  act("submit", { scores: questions().map(answerOf), note: verdict().elements.note.value || undefined });
}

function updateComplete() {
  document.getElementById("complete").disabled = "absent" in verdict().dataset || !questions().every(answerOf);
}

function focusOn(question, options) {
  const control = question.querySelector("[data-answer]:checked") ?? question.querySelector("[data-answer]");
  control.focus(options);
  if (control.type === "number") control.select();
}

/** Digits count from 1 on the score in focus, and choosing moves the focus to the next. */
function choose(digit) {
  const question = document.activeElement.closest(".question") ?? questions().find((one) => !answerOf(one));
  const choice = question?.querySelectorAll("[type=radio]")[digit - 1];
  if (!choice) return;
  choice.click();
  focusOn(questions()[questions().indexOf(question) + 1] ?? question);
}

function restoreDraft() {
  for (const [name, value] of JSON.parse(localStorage.getItem(draftKey())) ?? []) {
    const field = verdict().elements[name];
    if (!field) continue;
    field.value = value;
    if (value) field.closest?.("details")?.setAttribute("open", "");
  }
}

desk.addEventListener("input", () => {
  lastKey = null;
  updateComplete();
  localStorage.setItem(draftKey(), JSON.stringify([...new FormData(verdict())]));
});
desk.addEventListener("click", (event) => {
  // The second half of a double click would land on the next item's button.
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  else actions[event.target.closest("[data-do]")?.dataset.do]?.();
});
desk.addEventListener("sent", showNext);
desk.addEventListener("submit", (event) => {
  if (event.target !== verdict()) return;
  event.preventDefault();
  complete();
});
skipDialog.addEventListener("submit", ({ target }) => act("skip", { reason: target.elements.reason.value || undefined }));

document.addEventListener("keydown", (event) => {
  if (!verdict() || busy || event.isComposing || event.altKey || document.querySelector("dialog[open]")) return;
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey;
  let action;
  if (key === "Enter") {
    if (modified || !target.matches("textarea, button, a, summary")) action = complete;
  } else if (!modified && !target.matches("textarea, input:not([type=radio], [type=number])")) {
    // A number field takes no letters, so S and L still work from one.
    const isChoice = /^[1-9]$/.test(key) && target.type !== "number";
    action = isChoice ? () => choose(Number(key)) : { s: actions.skip, l: actions.later }[key.toLowerCase()];
  }
  if (!action) return;
  event.preventDefault();
  // A key that is held, or that bounces, must not run through prefilled items unseen.
  const bounced = key === "Enter" && lastKey?.key === key && event.timeStamp - lastKey.timeStamp < BOUNCE_MS;
  if (!event.repeat && !bounced) action();
});
document.addEventListener("keydown", (event) => (lastKey = event));

showNext();
