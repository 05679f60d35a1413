// What every page shares: dialogs, folds that load on demand, and the filter bar.

import { call, showFault, showLocalTimes, toast } from "./api.js";
import "./forms.js";

/** The opener's other data- attributes set the dialog's fields of the same name. */
function openDialog({ dataset: { open, ...values } }) {
  const dialog = document.getElementById(open);
  for (const [name, value] of Object.entries(values)) {
    for (const field of dialog.querySelectorAll(`[name="${name}"]`)) field.value = value;
  }
  showFault(dialog, null);
  dialog.showModal();
}

async function copy(source) {
  getSelection().selectAllChildren(source);
  if (!navigator.clipboard) return toast("Selected. Press Ctrl+C to copy it.");
  await navigator.clipboard.writeText(source.textContent);
  toast("Copied.");
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target) && !target.closest("[data-open]");
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.open) openDialog(button);
  if ("close" in button.dataset) button.closest("dialog").close();
  if ("copy" in button.dataset) copy(button.previousElementSibling);
  if (button.dataset.toggle) {
    button.ariaExpanded = !document.getElementById(button.dataset.toggle).toggleAttribute("hidden");
  }
});

/** A fieldset with data-when="name=value" is there only while that field has that value. */
function showWhatApplies() {
  for (const fieldset of document.querySelectorAll("[data-when]")) {
    const [name, value] = fieldset.dataset.when.split("=");
    const field = fieldset.form.elements[name];
    fieldset.hidden = fieldset.disabled = field.type === "checkbox" ? !field.checked : field.value !== value;
  }
}
document.addEventListener("change", showWhatApplies);

async function loadFold({ target: fold }) {
  if (!fold.open || !fold.dataset.load) return;
  try {
    fold.lastElementChild.innerHTML = await call("GET", fold.dataset.load);
    delete fold.dataset.load;
    showLocalTimes(fold);
  } catch (error) {
    fold.lastElementChild.textContent = error.message;
  }
}
document.addEventListener("toggle", loadFold, true);

function followFragment() {
  // A link's token comes after the #, which browsers never send to a server.
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  for (const field of document.querySelectorAll("[data-from-link]")) field.value = token ?? "";
  const named = document.getElementById(location.hash.slice(1));
  named?.closest("details")?.setAttribute("open", "");
  if (named?.dataset.open) {
    history.replaceState(null, "", location.pathname + location.search);
    setTimeout(() => named.click());
  }
}
addEventListener("hashchange", followFragment);

// Times are edited in the reader's zone, and travel in UTC.
for (const field of document.querySelectorAll("[data-instant]:not([data-instant=''])")) {
  const instant = new Date(field.dataset.instant);
  field.defaultValue = new Date(instant - instant.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
document.querySelector("form.filters")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const filled = [...event.target.querySelectorAll("[name]")].filter((field) => field.value);
  const valueOf = (field) => (field.type === "datetime-local" ? new Date(field.value).toISOString() : field.value);
  location.search = new URLSearchParams(filled.map((field) => [field.name, valueOf(field)]));
});

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
for (const field of document.querySelectorAll("[data-own-zone]")) field.value = zone;
document.cookie = `tracedesk_zone=${zone}; path=/; max-age=31536000; samesite=lax`;
showLocalTimes(document);
// What scrolls sideways on a narrow screen must be within the keyboard's reach, and the current tab in sight.
for (const wide of document.querySelectorAll(".table, pre")) if (wide.scrollWidth > wide.clientWidth) wide.tabIndex = 0;
for (const tab of document.querySelectorAll("nav > [aria-current]")) {
  tab.parentElement.scrollLeft = tab.getBoundingClientRect().right - innerWidth / 2;
}
showWhatApplies();
followFragment();
document.querySelector("form[data-auto]")?.requestSubmit();
