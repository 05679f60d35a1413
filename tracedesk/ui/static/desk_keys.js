// The desk's keys. None fires while someone is typing.

import { moveOnIfFull } from "./desk_form.js";

const BOUNCE_MS = 250;
const LETTERS = {
  s: "skip", l: "later", u: "undo", p: "previous", n: "next", t: "steps", r: "raw", c: "note", i: "list",
  j: "down", k: "up", "?": "help",
};
const REPEATABLE = ["down", "up"];
const switchedOff = document.getElementById("keys-off");
let lastKey;

switchedOff.checked = localStorage.getItem("keys") === "off";
switchedOff.addEventListener("change", () => localStorage.setItem("keys", switchedOff.checked ? "off" : "on"));

function meaningOf({ key, code, target, ctrlKey, metaKey }) {
  const modified = ctrlKey || metaKey;
  if (key === "Enter") return (modified || !target.matches("textarea, a, summary, button:not([data-do=rule][aria-pressed=true])")) && ["complete"];
  const isTyping = target.matches("textarea, select, input:not([type=radio], [type=checkbox], [type=number])");
  if (key === "Escape") return (isTyping || target.type === "number") && ["leave"];
  if (modified || isTyping || switchedOff.checked) return null;
  // By position too, for layouts on which the top row needs Shift to give digits. A number field takes no letters.
  const digit = /^\d$/.test(key) ? key : key !== "?" && code.match(/^Digit(\d)$/)?.[1];
  if (digit && target.matches(".question [type=number]")) moveOnIfFull(target, digit);
  if (digit) return !document.activeElement.matches("textarea, input:not([type=radio], [type=checkbox])") && ["choose", Number(digit)];
  const letter = /^\p{L}$/u.test(key) && !/^[a-z]$/i.test(key) ? code.replace("Key", "") : key;
  return LETTERS[letter.toLowerCase()] && [LETTERS[letter.toLowerCase()]];
}

export function onKeys(perform) {
  document.addEventListener("input", () => (lastKey = null));
  document.addEventListener("keydown", (event) => {
    const before = lastKey;
    lastKey = event;
    if (event.isComposing || event.altKey || !event.key || document.querySelector("dialog[open]")) return;
    const meaning = meaningOf(event);
    if (!meaning) return;
    event.preventDefault();
    // A key that is held, or that bounces, must not run through prefilled items unseen.
    const bounced = event.key === "Enter" && before?.key === "Enter" && event.timeStamp - before.timeStamp < BOUNCE_MS;
    if (!bounced && (!event.repeat || REPEATABLE.includes(meaning[0]))) perform(...meaning);
  });
}
