// The desk: one item at a time, worked from the keyboard.

import { call, showFault, showLocalTimes, toast } from "./api.js";
import { choose, clear, draft, dropDraft, focusFirst, focusNote, form, readForm, refresh, restoreDraft, rule, saveDraft } from "./desk_form.js";
import { onKeys } from "./desk_keys.js";
import { isListed, onChoice, refreshList, toggleList } from "./desk_list.js";

const desk = document.getElementById("desk");
const skipDialog = document.getElementById("skip");
const { api, pages, minutes } = desk.dataset;
const RENEW_AFTER_MS = Math.min(minutes * 20_000, 120_000);
const HISTORY = `history ${desk.dataset.account} ${api}`;
const finished = JSON.parse(sessionStorage.getItem(HISTORY)) ?? []; // in this tab, oldest first, with the answers given
let busy = false;
let shownLast = "next";
let claimedAt = 0;

const itemId = () => form()?.dataset.item;
const subject = () => desk.querySelector(".subject");
const scrolled = () => (subject()?.scrollHeight > subject()?.clientHeight ? subject() : window);

/** `what` is "next", or "items/" and an id. */
async function show(what) {
  shownLast = what;
  try {
    desk.innerHTML = await call("POST", `${pages}/${what}`);
  } catch (error) {
    if (error.status === 404 && what !== "next") {
      toast("That item is no longer in your queue.");
      return show("next");
    }
    desk.replaceChildren(document.getElementById("desk-failure").content.cloneNode(true));
    showFault(desk, error);
  }
  claimedAt = Date.now();
  showLocalTimes(desk);
  scrollTo(0, 0);
  // Only an item that was asked for by name stays in the address; `next` finds the other again by itself.
  history.replaceState(null, "", itemId() && (what !== "next" || isListed()) ? `?item=${itemId()}` : location.pathname);
  for (const button of desk.querySelectorAll("[data-do=undo]")) button.hidden = !finished.length;
  for (const button of desk.querySelectorAll("[data-do=previous]")) button.hidden = !before();
  if (form()?.dataset.call) restoreDraft();
  refresh();
  focusFirst();
  refreshList();
}

function before() {
  const decided = finished.filter((one) => one.action !== "release");
  const place = decided.findIndex((one) => one.item === itemId());
  return place < 0 ? decided.at(-1) : decided[place - 1];
}

/** Sends one of the item's actions and moves on. The draft goes only once the server has what it held. */
async function finish(action, body) {
  const [item, fields] = [itemId(), draft()];
  try {
    await call("POST", `${api}/items/${item}/${action}`, body);
  } catch (error) {
    return recoverFrom(error, action);
  }
  if (action !== "release") dropDraft();
  if (action === "resolve") {
    const [disputed] = (await call("GET", `${api}/items?disputed=true&limit=1`).catch(() => null))?.items ?? [];
    toast(disputed ? "Decided. Here is the next dispute." : "Decided. No dispute is left.");
    return show(`items/${disputed?.id ?? item}`);
  }
  finished.push({ item, fields, action });
  await show("next");
  if (action === "release" && itemId() === item) toast("This is the only item left for you.");
}

async function recoverFrom(error, action) {
  const isOver = error.code === "ALREADY_COMPLETED" || error.status === 404;
  const message = error.status === 404 ? "That item is no longer in your queue." : error.message.replace(/Item \w+/, "That item");
  if (["NOT_ASKED", "MISSING_SCORES"].includes(error.code)) {
    await show(`items/${itemId()}`);
    if (form()) showFault(form(), { message: "The queue's questions have changed. Check your answers, then complete it." });
  } else if (isOver && (error.details.scores_kept || action !== form().dataset.call)) {
    dropDraft();
    toast(message);
    await show("next");
  } else if (isOver) {
    showFault(form(), { message: `${message} These answers were not saved. Later moves on.` });
  } else showFault(form(), { ...error, message: `Not saved. ${error.message}` });
}

/** Reopens an item, with the answers that it was given back in the form. */
async function takeBack(item, action) {
  try {
    await call("POST", `${api}/items/${item}/${action}`);
  } catch (error) {
    return toast(error.message.replace(/item \w+/, "that item"));
  }
  toast("Taken back. It is yours to answer again.");
  const place = finished.findLastIndex((one) => one.item === item && one.action !== "release");
  if (place >= 0) saveDraft(finished.splice(place, 1)[0].fields, item);
  else if (form()?.dataset.own) saveDraft(JSON.parse(form().dataset.own), item);
  await show(`items/${item}`);
}

/** Whoever is reading or typing keeps their item; whoever has walked away loses it. */
async function renewClaim() {
  const renewed = form();
  if (busy || !renewed || !("held" in renewed.dataset) || Date.now() - claimedAt < RENEW_AFTER_MS) return;
  claimedAt = Date.now();
  await call("POST", `${api}/items/${itemId()}/claim`).catch((error) => {
    if (error.status !== 409 || renewed !== form()) return;
    delete renewed.dataset.held;
    toast(`${error.message.replace(/Item \w+/, "This item")} Your answers will still be kept.`);
  });
}

function reveal(fold) {
  for (let outer = fold; outer; outer = outer.parentElement.closest("details")) outer.open = true;
  fold.scrollIntoView({ block: "start" });
  fold.querySelector("summary").focus({ preventScroll: true });
}

function backToTheForm() {
  subject().scrollTo(0, 0);
  focusFirst();
}

const answers = () => form()?.querySelector("[data-do=skip]");
const actions = {
  complete() {
    const body = form()?.dataset.call && readForm();
    return body && finish(form().dataset.call, body);
  },
  skip() {
    if (!answers()) return;
    skipDialog.querySelector("input").value = form().elements.note.value.replace(/\s+/g, " ").slice(0, 5000);
    skipDialog.showModal();
  },
  skipFor: (reason) => finish("skip", { reason: reason || undefined }),
  later: () => answers() && finish("release", { later: true }),
  next: () => show("next"),
  retry: () => show(shownLast),
  open: (item) => show(`items/${item}`),
  previous: () => before() && show(`items/${before().item}`),
  undo() {
    if (!finished.length) return toast("There is nothing to undo.");
    return finished.at(-1).action === "release" ? show(`items/${finished.pop().item}`) : takeBack(finished.at(-1).item, "undo");
  },
  withdraw: () => takeBack(itemId(), "undo"),
  reopen: () => takeBack(itemId(), "reopen"),
  steps() {
    const first = desk.querySelector(".steps > details");
    if (document.activeElement.closest(".steps")) backToTheForm();
    else if (first) reveal(first);
  },
  raw() {
    const raw = document.getElementById("raw");
    if (raw?.toggleAttribute("hidden")) backToTheForm();
    else if (raw) reveal(raw);
  },
  down: () => scrolled().scrollBy(0, 160),
  up: () => scrolled().scrollBy(0, -160),
  leave: () => subject()?.focus({ preventScroll: true }),
  help: () => document.getElementById("keys").showModal(),
  choose: (digit) => form()?.dataset.call && choose(digit),
  clear: (button) => clear(button.closest(".question")),
  note: () => form() && focusNote(),
  list: toggleList,
  rule,
};

async function perform(action, argument) {
  if (busy) return;
  const outcome = actions[action](argument);
  if (!(outcome instanceof Promise) || action === "list") return;
  busy = true;
  await outcome.finally(() => (busy = false));
}

desk.addEventListener("input", () => {
  refresh();
  saveDraft();
});
desk.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // The second half of a double click would land on the next item's button.
  if (button && event.detail > 1 && button.dataset.do !== "rule") event.preventDefault();
  else if (button?.dataset.do) perform(button.dataset.do, button);
});
desk.addEventListener("sent", () => {
  dropDraft();
  perform("next");
});
desk.addEventListener("submit", (event) => {
  if (event.target !== form()) return;
  event.preventDefault();
  perform("complete");
});
skipDialog.addEventListener("submit", ({ target }) => perform("skipFor", target.elements.reason.value));
for (const activity of ["keydown", "pointermove", "scroll"]) addEventListener(activity, renewClaim, { capture: true, passive: true });
addEventListener("pagehide", () => sessionStorage.setItem(HISTORY, JSON.stringify(finished.slice(-50))));
onKeys(perform);
onChoice((item) => perform("open", item));

const asked = new URLSearchParams(location.search).get("item");
if (/^[0-9a-f]{32}$/i.test(asked)) perform("open", asked);
else if (isListed()) refreshList();
else perform("next");
