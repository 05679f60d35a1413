"""The desk as a reviewer's Chromium gets it, from an empty cache."""

import shutil
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

from tests.support.callers import QUEUE, Team

VERDICTS = 60
KEYS = ("2", "1", "Enter")
_BYTES = """
["navigation", "resource"].flatMap((kind) => performance.getEntriesByType(kind))
  .reduce((sum, one) => sum + one.transferSize, 0)
"""
# From the key's own timestamp until the frame that holds the next item has been painted.
_WATCH = """() => {
  window.waits = [];
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  const painted = () => setTimeout(() => waits.push(performance.now() - pressed));
  new MutationObserver(() => requestAnimationFrame(painted))
    .observe(document.getElementById("desk"), { childList: true });
}"""


def measure(team: Team) -> dict[str, float]:
    reviewer = team.member("reviewer", queues=["weekly-review"])
    completed_before = team.key.get(QUEUE)["counts"]["completed"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        page.context.add_cookies(
            [{"name": c.name, "value": c.value, "url": team.url} for c in reviewer.http.cookies.jar]
        )
        page.goto(f"{team.url}{team.pages}{QUEUE}/desk", wait_until="networkidle")
        page.locator("#verdict").wait_for()
        weight = page.evaluate(_BYTES)
        page.evaluate(_WATCH)
        for done in range(VERDICTS):
            for key in KEYS:
                page.keyboard.press(key, delay=30)
            while page.evaluate("waits.length") == done:
                page.wait_for_timeout(50)
        waits = page.evaluate("waits")
    verdicts = team.key.get(QUEUE)["counts"]["completed"] - completed_before
    return {
        "Keystrokes for a verdict of two choices": VERDICTS * len(KEYS) / verdicts,
        "First load on the wire, KB": weight / 1000,
        "Enter to the next item, median ms": median(waits),
        "Enter to the next item, 95th percentile ms": quantiles(waits, n=20)[-1],
    }
