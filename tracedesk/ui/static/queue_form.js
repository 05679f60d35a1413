// The dialog that creates or edits a queue, together with any new questions and a first sample.

import { call, showFault } from "./api.js";
import { read, requireAbsent } from "./forms.js";

const SAMPLE = 100;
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

async function showMatches() {
  const asked = (latestCount = call("GET", `/api/v1/traces?count=1&limit=1&${asQuery(read(form).body.filter)}`));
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
  if (row.dataset.declared !== name) await requireAbsent(url, `the score name ${name}`);
  await call("PUT", url, { data_type: part("type"), scope: scope(), ...definitions[part("type")] });
  return (row.dataset.declared = name);
}

async function save(submitter) {
  const { name, ...body } = read(form).body;
  const plainName = name === form.elements.name.defaultValue ? name : name.trim().replace(/\s+/g, "-");
  const url = `/api/v1/queues/${form.dataset.queue ?? encodeURIComponent(plainName)}`;
  if (!form.dataset.queue) await requireAbsent(url);
  if (form.elements.form.value === "scores") {
    const asked = all(".askable:not([hidden]):has([data-asked]:checked)");
    body.score_configs = asked.map((row) => row.dataset.name + row.querySelector("[data-pin]").value);
    body.optional = asked.filter((row) => row.querySelector("[data-optional]").checked).map((row) => row.dataset.name);
    for (const row of all(".new-question")) body.score_configs.push(await declare(row));
    if (!body.score_configs.length) throw { message: "Tick a score to ask for, or add a new question." };
  }
  body.auto_fill ||= null;
  if (!Object.keys(body.filter).length) body.filter = null;
  const queue = await (form.dataset.queue ? call("PATCH", url, { name: plainName, ...body }) : call("PUT", url, body));
  if (submitter === withSample) {
    const filling = call("POST", `${url}/items/from-traces?order=random&limit=${SAMPLE}&${asQuery(body.filter ?? {})}`);
    sessionStorage.setItem("say", await filling.then(({ added }) => `Added ${added}, chosen at random.`, (error) => error.message));
  }
  location.assign(`${form.dataset.pages}/${/^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u.test(queue.name) ? queue.name : queue.id}`);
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
form.addEventListener("input", ({ target }) => target.name.startsWith("filter.") && showMatches());
form.addEventListener("click", ({ target }) => {
  if (target.id === "add-question") {
    target.before(form.querySelector("template").content.cloneNode(true));
    target.previousElementSibling.querySelector("input").focus();
  } else if ("drop" in target.dataset) target.closest(".new-question").remove();
});
document.querySelector("[data-open=queue-dialog]").addEventListener("click", showMatches);
showWhatFits();
