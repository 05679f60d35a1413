// Sends the chosen file as it is, and shows how far the server has come.

import { call, showFault } from "./api.js";

const form = document.getElementById("import");
const bar = form.querySelector("progress");
const status = form.querySelector("output");

async function showProgress(id) {
  const reached = await call("GET", `/api/v1/imports/${id}`).catch(() => null);
  if (!reached || !form.ariaBusy) return;
  Object.assign(bar, { max: reached.total, value: reached.done });
  status.textContent = `${reached.done.toLocaleString()} of ${reached.total.toLocaleString()} rows`;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  const { file, ...options } = Object.fromEntries(new FormData(form));
  const progress = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const query = new URLSearchParams(Object.entries({ ...options, progress }).filter(([, value]) => value));
  const watching = setInterval(showProgress, 400, progress);
  form.ariaBusy = "true";
  bar.hidden = false;
  bar.removeAttribute("value");
  status.textContent = "Reading the file…";
  showFault(form, null);
  try {
    const { imported, existing, queued } = await call("POST", `/api/v1/traces/import?${query}`, file);
    const said = `Imported ${imported.toLocaleString()}; ${existing.toLocaleString()} already there.`;
    sessionStorage.setItem("say", queued === undefined ? said : `${said} Queued ${queued.toLocaleString()}.`);
    location.assign(options.queue ? `queues/${encodeURIComponent(options.queue)}` : "traces");
  } catch (error) {
    showFault(form, error);
    form.querySelector("details").open = true;
    bar.hidden = true;
    status.textContent = "";
  } finally {
    clearInterval(watching);
    form.ariaBusy = null;
  }
});
