// The list of items beside the desk.

import { call } from "./api.js";

const rail = document.getElementById("rail");
let address = `${document.getElementById("desk").dataset.pages}/list`;
let latest;

export const isListed = () => !rail.hidden;

export async function refreshList() {
  if (rail.hidden) return;
  const asked = (latest = call("GET", address));
  const html = await asked.catch((error) => error);
  if (asked !== latest) return;
  const focused = rail.contains(document.activeElement) && [...rail.querySelectorAll("button")].indexOf(document.activeElement);
  const scrolled = rail.querySelector("ol")?.scrollTop;
  if (typeof html !== "string") return void (rail.textContent = html.message);
  rail.innerHTML = html;
  rail.querySelector("ol").scrollTop = scrolled;
  if (focused !== false) rail.querySelectorAll("button")[focused]?.focus();
  const open = document.getElementById("verdict")?.dataset.item;
  rail.querySelector(`[data-item="${open}"]`)?.setAttribute("aria-current", "true");
}

export function toggleList() {
  rail.hidden = !rail.hidden;
  refreshList();
}

export function onChoice(open) {
  rail.addEventListener("click", ({ target }) => {
    const { item, list } = target.closest("button")?.dataset ?? {};
    if (item) open(item);
    if (!list) return;
    address = list;
    rail.querySelector("ol").scrollTop = 0;
    refreshList();
  });
}
