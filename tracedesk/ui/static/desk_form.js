// The form beside an item: reading it, keeping its draft, and choosing from the keyboard.

import { answerOf } from "./answers.js";

const DRAFT_DAYS = 14;
const PASSES_FROM = 0.5; // only to say so; the server decides
const account = document.getElementById("desk").dataset.account;

export const form = () => document.getElementById("verdict");
const field = (name) => form().elements[name];
const questions = () => [...form().querySelectorAll(".question")];
const unanswered = () => questions().find((one) => !("optional" in one.dataset) && !answerOf(one));
const draftKey = (item = form().dataset.item) => `draft ${account} ${item}`;

/** What the item's call takes, or null after pointing at what is missing. */
export function readForm() {
  if (unanswered()) focusOn(unanswered());
  if (!isComplete() || !form().reportValidity()) return null;
  const said = (name) => (field(name)?.value.trim() ? field(name).value : undefined);
  const corrected = said("correction") && { correction: said("correction"), corrects: said("corrects"), append_to_dataset: said("append_to_dataset") };
  if (form().dataset.call !== "annotate") {
    return { scores: questions().map(answerOf).filter(Boolean), verdict: said("verdict"), note: said("note"), ...corrected };
  }
  return { verdict: said("verdict"), label: said("label"), score: said("score") && Number(said("score")), notes: said("note"), ...corrected };
}

function isComplete() {
  if ("absent" in form().dataset || field("score")?.validity.valid === false) return false;
  return field("verdict") ? Boolean(field("verdict").value || field("score")?.value) : !unanswered();
}

export function refresh() {
  if (!form()?.dataset.call) return;
  document.getElementById("complete").disabled = !isComplete();
  if (!field("verdict")) return;
  const [verdict, score] = [field("verdict").value, field("score")?.validity.valid && field("score").value];
  for (const button of form().querySelectorAll("[data-do=rule]")) button.ariaPressed = button.value === verdict;
  field("implied").value = verdict ? "" : score ? `A score of ${score} counts as a ${score >= PASSES_FROM ? "pass" : "fail"}.`
    : field("label")?.value ? "A label needs Pass or Fail beside it." : "";
}

const changed = (control) => control.dispatchEvent(new Event("input", { bubbles: true }));

export function rule(button) {
  field("verdict").value = field("verdict").value === button.value ? "" : button.value;
  changed(button);
}

export function clear(question) {
  for (const choice of question.querySelectorAll("[data-answer]")) choice.checked = false;
  changed(question);
}

function focusOn(question, options) {
  const control = question.querySelector("[type=radio]:checked") ?? question.querySelector("[data-answer]");
  control.focus(options);
  if (control.type === "number") control.select();
}

export function focusFirst() {
  const options = { preventScroll: true };
  if (form() && questions().length) focusOn(questions()[0], options);
  else (form() ? document.querySelector(".subject") : document.querySelector("#desk .primary"))?.focus(options);
}

export function focusNote() {
  field("note")?.closest("details")?.setAttribute("open", "");
  field("note")?.focus();
}

/** Digits count from 1 on the score in focus, and choosing moves the focus to the next; 0 passes an optional one by. */
export function choose(digit) {
  const ruling = form().querySelectorAll("[data-do=rule]")[digit - 1];
  ruling?.focus({ preventScroll: true }); // so that Enter submits, wherever the focus was
  if (ruling && ruling.ariaPressed !== "true") return rule(ruling);
  const question = document.activeElement.closest(".question") ?? questions().find((one) => !answerOf(one));
  if (!question) return;
  const number = question.querySelector("[type=number]");
  if (number) {
    number.focus();
    return document.execCommand("insertText", false, digit);
  }
  const choice = question.querySelectorAll("[type=radio], [type=checkbox]")[digit - 1];
  const isMultiple = question.dataset.type === "multiple";
  if (digit === 0 && !isMultiple && "optional" in question.dataset) clear(question);
  else if (!choice && !(digit === 0 && isMultiple)) return;
  choice?.click();
  if (!(choice && isMultiple)) focusOn(questions()[questions().indexOf(question) + 1] ?? question);
}

let typed = "";
document.addEventListener("focusin", () => (typed = ""));
document.addEventListener("input", ({ data }) => (typed += data ?? "?"));

/** On a scale of 1 to 5, a 2 after a 4 is the next answer and not 42. */
export function moveOnIfFull(number, digit) {
  const next = questions()[questions().indexOf(number.closest(".question")) + 1];
  const isFull = /^\d+$/.test(typed) && typed === number.value && number.max && Number(typed + digit) > number.max;
  if (isFull && next) focusOn(next);
}

export const draft = () => [...new FormData(form())];

export function saveDraft(fields = draft(), item) {
  try {
    localStorage.setItem(draftKey(item), JSON.stringify({ at: Date.now(), fields }));
  } catch {
    // Storage is full or switched off. The form itself still holds everything.
  }
}

export const dropDraft = (item) => localStorage.removeItem(draftKey(item));

export function restoreDraft() {
  const saved = JSON.parse(localStorage.getItem(draftKey()))?.fields;
  for (const control of saved ? form().querySelectorAll("[name]:not(output)") : []) {
    const values = saved.filter(([name]) => name === control.name).map(([, value]) => value);
    const isChoice = ["radio", "checkbox"].includes(control.type);
    if (isChoice) control.checked = values.includes(control.value);
    else if (values.length && (control.name !== "corrects" || form().elements.correction.value)) control.value = values[0];
    if (values[0] && control.matches("textarea")) control.closest("details")?.setAttribute("open", "");
  }
}

// An item may be finished by someone else, or deleted, and its draft must not stay here for ever.
for (const key of Object.keys(localStorage).filter((key) => key.startsWith("draft "))) {
  if (!(Date.now() - JSON.parse(localStorage.getItem(key)).at < DRAFT_DAYS * 864e5)) localStorage.removeItem(key);
}
