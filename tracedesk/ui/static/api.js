// Calls to the server, and telling the person what came of them.

export class Refusal extends Error {
  constructor(status, body) {
    const sentence = body.error.replaceAll("`", "");
    super(`${sentence.replace(/^[a-z](?=\S*\s)(?!\S*@)/, (letter) => letter.toUpperCase())}.`);
    this.status = status;
    this.code = body.code;
    this.details = body;
  }
}

/** Resolves to the JSON of an API route, or the HTML of a page's fragment. */
export async function call(method, path, body) {
  const project = document.body.dataset.project;
  let response, text;
  try {
    response = await fetch(path, {
      method,
      headers: project ? { "X-Tracedesk-Project": project } : {},
      body: body === undefined || body instanceof Blob ? body : JSON.stringify(body),
      redirect: "manual",
    });
    text = await response.text();
  } catch {
    throw new Refusal(0, { error: "the server cannot be reached; check your connection and try again" });
  }
  const isJson = response.headers.get("Content-Type")?.includes("json");
  if (response.ok) return isJson ? JSON.parse(text) : text;
  if (response.type === "opaqueredirect" || (response.status === 401 && document.querySelector(".top"))) {
    throw new Refusal(401, { error: "you have been signed out", code: "SIGNED_OUT" });
  }
  if (isJson) throw new Refusal(response.status, JSON.parse(text));
  const said = new DOMParser().parseFromString(text, "text/html").getElementById("refusal")?.textContent;
  throw new Refusal(response.status, { error: said?.slice(0, -1) ?? `the server answered ${response.status}` });
}

let hideToast;

export function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  clearTimeout(hideToast);
  hideToast = setTimeout(() => (element.textContent = ""), 7000);
}

/** In the form's own alert, if it has one. No error clears it. */
export function showFault(form, error) {
  const alert = form.querySelector("[role=alert]");
  if (!alert) return error && toast(error.message);
  Object.assign(alert, { textContent: error?.message ?? "", hidden: !error });
  if (error?.code === "SIGNED_OUT") alert.append(" ", Object.assign(document.createElement("a"), { href: location.href, textContent: "Sign in again" }));
  if (error) alert.scrollIntoView({ block: "nearest" });
}

export function showLocalTimes(root) {
  const [brief, exact] = ["short", "medium"].map((timeStyle) => new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle }));
  for (const time of root.querySelectorAll("time")) {
    time.title = time.dateTime;
    time.textContent = ("seconds" in time.dataset ? exact : brief).format(new Date(time.dateTime));
  }
}
