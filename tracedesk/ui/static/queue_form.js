// The dialog that creates or edits a queue, together with any new questions and a first sample.

import { call, showFault } from "./api.js";
import { read, requireAbsent } from "./forms.js";

const SAMPLE = 100;
const PLAIN_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u;
const form = document.getElementById("queue-form");
const withSample = document.getElementById("with-sample");
const all = (selector) => [...form.querySelectorAll(selector)];
const scope = () => (form.elements.target_type.value === "thread" ? "thread" : "single_turn");
let latestCount;

function asQuery(filter) {
  const pairs = Object.entries(filter).flatMap(([name, value]) =>
    name === "metadata" ? Object.entries(value).map(([key, one]) => [`metadata.${key}`, one]) : [value].flat().map((one) => [name, one]));
  return new URLSearchParams(pairs.filter(([, value]) => value !== null));
}

function filled() {
  const { body } = read(form);
  const pairs = form.querySelector("[data-metadata]").value.split("\n").map((line) => line.match(/^\s*(.+?)\s*=\s*(.+?)\s*$/)?.slice(1));
  body.filter.metadata = Object.fromEntries(pairs.filter(Boolean));
  if (!pairs.some(Boolean)) delete body.filter.metadata;
  return body;
}

async function showMatches() {
  const asked = (latestCount = call("GET", `/api/v1/traces?count=1&limit=1&${asQuery(filled().filter)}`));
  const { total, total_capped, message } = await asked.catch((error) => error);
  if (asked !== latestCount) return;
  const count = `${total_capped ? "more than " : ""}${total?.toLocaleString()}`;
  document.getElementById("match-count").textContent = message ?? `${count} ${total === 1 ? "trace matches" : "traces match"}`;
  if (!withSample) return;
  withSample.hidden = !total;
  withSample.textContent = total > SAMPLE ? `Create with a random ${SAMPLE}` : "Create with all of them";
}

function showWhatFits() {
  for (const row of all(".askable")) row.hidden = (row.dataset.scope ?? scope()) !== scope();
  for (const row of all(".new-question")) {
    const choices = row.querySelector("[data-part=categories]");
    choices.hidden = choices.disabled = !["categorical", "multiple"].includes(row.querySelector("[data-part=type]").value);
  }
  if (form.elements.reviewers_per_item.value > 1) form.elements.mode.value = "independent";
}

/** Declares it, unless an earlier try of this form already did. */
async function declare(row) {
  const part = (name) => row.querySelector(`[data-part=${name}]`).value.trim();
  const name = part("name").replaceAll(" ", "-");
  const categories = part("categories").split(",").map((one) => one.trim()).filter(Boolean);
  const definitions = {
    categorical: { categories },
    multiple: { data_type: "categorical", categories, multiple: true },
    numeric: { min: 1, max: 5, direction: "higher" },
  };
  const url = `/api/v1/score-configs/${encodeURIComponent(name)}`;
  if (!PLAIN_NAME.test(name)) throw { message: `“${part("name")}” cannot name a score. Give it a short name, such as helpful, and put the question beside it.` };
  if (row.dataset.declared !== name) await requireAbsent(url, `the score name ${name}`);
  await call("PUT", url, { data_type: part("type"), scope: scope(), description: part("wording") || undefined, ...definitions[part("type")] });
  return (row.dataset.declared = name);
}

async function save(submitter) {
  const { name, ...body } = filled();
  const plainName = name === form.elements.name.defaultValue ? name : name.trim().replace(/\s+/g, "-");
  const url = `/api/v1/queues/${form.dataset.queue ?? encodeURIComponent(plainName)}`;
  if (!form.dataset.queue) await requireAbsent(url);
  if (form.elements.form.value === "scores") {
    [body.score_configs, body.optional] = [[], []];
    for (const row of all(".askable:not([hidden]):has([data-asked]:checked), .new-question")) {
      const name = row.dataset.name ?? (await declare(row));
      body.score_configs.push(name + (row.querySelector("[data-pin]")?.value ?? ""));
      if (row.querySelector("[data-optional]").checked) body.optional.push(name);
    }
    if (!body.score_configs.length) throw { message: "Tick a score to ask for, or add a new question." };
  }
  body.auto_fill ||= null;
  if (!Object.keys(body.filter).length) body.filter = null;
  const queue = await (form.dataset.queue ? call("PATCH", url, { name: plainName, ...body }) : call("PUT", url, body));
  if (withSample && submitter === withSample) {
    const filling = call("POST", `${url}/items/from-traces?order=random&limit=${SAMPLE}&${asQuery(body.filter ?? {})}`);
    sessionStorage.setItem("say", await filling.then(({ added }) => `Added ${added}, chosen at random.`, (error) => error.message));
  }
  location.assign(`${form.dataset.pages}/${PLAIN_NAME.test(queue.name) ? queue.name : queue.id}`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  showFault(form, null);
  await save(event.submitter).catch((error) => showFault(form, error));
  form.ariaBusy = null;
});
form.addEventListener("change", showWhatFits);
form.addEventListener("input", ({ target }) => target.matches("[name^='filter.'], [data-metadata]") && showMatches());
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("input") || withSample?.hidden !== false) return;
  event.preventDefault();
  form.requestSubmit(withSample); // the highlighted button, though not the first
});
form.addEventListener("click", ({ target }) => {
  if (target.id === "add-question") {
    target.before(form.querySelector("template").content.cloneNode(true));
    target.previousElementSibling.querySelector("input").focus();
  } else if ("drop" in target.dataset) target.closest(".new-question").remove();
  else if ("earlier" in target.dataset) {
    const rows = all(".askable:not([hidden])");
    rows[rows.indexOf(target.parentElement) - 1]?.before(target.parentElement);
    target.focus();
  }
});
document.querySelector("[data-open=queue-dialog]").addEventListener("click", showMatches);
if (form.closest("dialog").open) showMatches(); // a link opened it before this script ran
showWhatFits();
