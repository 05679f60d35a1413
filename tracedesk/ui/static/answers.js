// Reads back the controls of parts/questions.html.

/** The answer in the API's shape, or null while there is none. */
export function answerOf(question) {
  const controls = [...question.querySelectorAll("[data-answer]:not([type=radio], [type=checkbox]), [data-answer]:checked")];
  const [control] = controls;
  if (!control?.value.trim()) return null;
  const { name, type, version } = question.dataset;
  const isNumber = type === "free" ? /^-?\d+(\.\d+)?$/.test(control.value.trim()) : ["numeric", "boolean"].includes(type);
  return {
    name,
    ...(type === "multiple" ? { string_values: controls.map((one) => one.value) }
      : isNumber ? { value: Number(control.value) } : { string_value: control.value }),
    comment: question.querySelector("[data-comment]").value || undefined,
    // The score is stored under the version that was on screen, even if the config has changed since.
    config_version: version ? Number(version) : undefined,
  };
}
