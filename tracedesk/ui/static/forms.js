// Sends a form to the JSON API.
//
// On the form:
//   data-api      "METHOD /path", where {name} stands for a field
//   data-then     afterwards: "reload", "close", "event", "#id" to show in its place, an address, or "follow" the reply's url
//   data-say      a message for afterwards; here and above, {a.b} stands for part of the reply
//   data-ask      a question to confirm first
//   data-dry-run  the route is destructive: its dry run's counts join the question
//   data-retype   the person must also type what the dry run asks for
//   data-auto     send it as soon as the page opens
//   data-create   refuse if the path exists already, since PUT would replace it
// In what is shown afterwards: data-fill (its text), data-href, data-src, data-value and data-then-from take parts of the reply,
// and data-if="a" or "!a" shows only if the reply says so. In the form, data-on="CODE" appears on that error.
// On a field:
//   data-in       "path" or "query"; otherwise it goes in the body, unless it is empty
//   data-type     "list" (ticked boxes), "lines", "json", "segments" (of the path), or "nullable" (empty is sent, as null)
//   data-as       its name in the request, where its own would hide a property of the form
//   name          "a.b" sets part of the object "a", if that is not switched off

import { answerOf } from "./answers.js";
import { call, Refusal, showFault, toast } from "./api.js";

const NOUNS = { annotation_items: "queue items", annotation_queues: "queues", observations: "steps", dataset_items: "cases", stored_filters: "stored filters" };

const fill = (template, values, encode = (value) => [value].flat().join("\n")) =>
  template.replace(/\{([\w.]+)\}/g, (_, path) => encode(path.split(".").reduce((value, key) => value?.[key], values)));

export function read(form) {
  const parts = { path: {}, query: {}, body: {} };
  for (const field of form.querySelectorAll("[name]:enabled:not(.question *, output)")) {
    let into = parts[field.dataset.in ?? "body"];
    let [name, value] = [field.dataset.as ?? field.name, field.value];
    if (name.includes(".")) {
      const [outer, inner] = name.split(".");
      [into, name] = [(into[outer] = typeof into[outer] === "object" ? into[outer] : {}), inner];
      delete into[name];
    }
    if (field.dataset.type === "list") {
      into[name] ??= [];
      if (field.checked || field.type === "hidden") into[name].push(value);
    } else if (field.dataset.in === "path") into[name] = field.dataset.type === "segments" ? value : encodeURIComponent(value);
    else if (field.type === "checkbox") into[name] = field.checked;
    else if (value === "") field.dataset.type === "nullable" && (into[name] = null);
    else if (field.dataset.type === "json") into[name] = JSON.parse(value);
    else if (field.dataset.type === "lines") into[name] = value.split("\n").map((line) => line.trim()).filter(Boolean);
    else if (field.type === "datetime-local") into[name] = new Date(value).toISOString();
    else into[name] = field.type === "number" ? Number(value) : value;
  }
  for (const question of form.querySelectorAll(".question:enabled")) Object.assign(parts.body, answerOf(question));
  return parts;
}

function confirmed(question, counts = {}, retype) {
  const dialog = document.getElementById("confirm");
  const losses = Object.entries(counts)
    .filter(([, count]) => count)
    .map(([kind, count]) => `${count.toLocaleString()} ${(NOUNS[kind] ?? kind).slice(0, count === 1 ? -1 : undefined)}`);
  dialog.querySelector("h2").textContent = question;
  dialog.querySelector("p").textContent = losses.length ? `This deletes ${new Intl.ListFormat("en").format(losses)}.` : Object.keys(counts).length ? "Nothing would be deleted now." : "";
  const [field, yes] = [dialog.querySelector("input"), dialog.querySelector("[value=yes]")];
  field.parentElement.hidden = !retype;
  field.value = "";
  (field.oninput = () => (yes.disabled = Boolean(retype) && field.value !== retype))();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** Before a PUT that must not replace anything. */
export async function requireAbsent(url, what = "that name") {
  if (await call("GET", url).catch(() => null)) throw new Refusal(409, { error: `${what} is already in use` });
}

async function send(form) {
  const { path, query, body } = read(form);
  const [method, template] = form.dataset.api.split(" ");
  const url = new URL(fill(template, path), location.origin);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  if ("create" in form.dataset) await requireAbsent(url);
  const attempt = () => call(method, url, method === "GET" ? undefined : body);
  const dryRun = "dryRun" in form.dataset ? await attempt() : null;
  if (dryRun && !dryRun.dry_run) return finish(form, dryRun); // there was nothing to confirm
  const retype = "retype" in form.dataset && dryRun.confirm;
  if (form.dataset.ask && !(await confirmed(form.dataset.ask, dryRun?.would_delete, retype))) return;
  if (dryRun) url.searchParams.set("confirm", dryRun.confirm);
  finish(form, await attempt());
}

function finish(form, reply) {
  const { then, say } = form.dataset;
  if (say) sessionStorage.setItem("say", fill(say, reply));
  if (then === "reload") return location.reload();
  if (then === "follow") return location.assign(reply.url);
  if (then.startsWith("/")) return location.assign(fill(then, reply, encodeURIComponent));
  sayWhatIsWaiting();
  if (then === "close") return form.closest("dialog").close();
  if (then === "event") return form.dispatchEvent(new Event("sent", { bubbles: true }));
  const result = document.querySelector(then);
  for (const text of result.querySelectorAll("[data-fill]")) text.textContent = fill(text.textContent, reply);
  for (const link of result.querySelectorAll("[data-href]")) link.href = fill(link.dataset.href, reply);
  for (const next of result.querySelectorAll("[data-then-from]")) next.dataset.then = fill(next.dataset.thenFrom, reply);
  for (const image of result.querySelectorAll("[data-src]")) image.src = fill(image.dataset.src, reply);
  for (const field of result.querySelectorAll("[data-value]")) field.value = fill(field.dataset.value, reply);
  for (const part of result.querySelectorAll("[data-if]")) {
    part.hidden = Boolean(reply[part.dataset.if.replace("!", "")]) === part.dataset.if.startsWith("!");
  }
  form.closest("dialog")?.addEventListener("close", () => location.reload());
  form.hidden = true;
  result.hidden = false;
  result.querySelector("input:not([type=hidden])")?.focus();
}

function sayWhatIsWaiting() {
  if (sessionStorage.getItem("say")) toast(sessionStorage.getItem("say"));
  sessionStorage.removeItem("say");
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  showFault(form, null);
  await send(form).catch((error) => {
    const asked = form.querySelector(`[data-on="${error.code}"][hidden]`);
    asked?.removeAttribute("hidden");
    if (asked) asked.querySelector("input").focus();
    else showFault(form, error);
  });
  form.ariaBusy = null;
});

sayWhatIsWaiting();
