// Says when an empty project's first trace arrives.

import { call } from "./api.js";

const ASK_EVERY_MS = 1500;

async function watch() {
  const found = !document.hidden && (await call("GET", "/api/v1/traces?limit=1").catch(() => null));
  if (!found?.traces?.length) return setTimeout(watch, ASK_EVERY_MS);
  Object.assign(document.getElementById("arrival"), { textContent: "Your first trace has arrived.", className: "notice" });
  document.getElementById("after-arrival").hidden = false;
}

setTimeout(watch, ASK_EVERY_MS);
