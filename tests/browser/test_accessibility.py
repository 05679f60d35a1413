"""Every page, with each dialog on it, against WCAG 2.2 AA as axe-core can check it."""

import pytest

from tests.support import npm, spans
from tests.support.callers import ANSWERS, QUEUE, Caller
from tracedesk.app import ENDPOINTS

RULES = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "resultTypes": ["violations"]}
CHECK = """async (rules) => {
  const faults = [];
  const check = async (root) => {
    for (const { id, nodes } of (await axe.run(root, rules)).violations) faults.push(`${id}: ${nodes[0].html}`);
  };
  await check(document);
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  for (const dialog of document.querySelectorAll("dialog:not(#confirm)")) {
    dialog.showModal();
    await check(dialog);
    dialog.close();
  }
  return faults;
}"""
SCREENS = {
    "wide and light": {},
    "phone and dark": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"},
}
FOR_STRANGERS = ["/sign-in", "/setup", "/join", "/forgot", "/reset", "/confirm", "/sign-up", "/welcome"]
NOT_PAGES = ("/static/", "/sso/", "/health", "/metrics", "/steps/", "/media/", "/export", "/desk/", "/items/")


@pytest.fixture(scope="module")
def axe(pytestconfig):
    return (npm.install("axe-core@4.14.1", pytestconfig.cache.mkdir("axe-core")) / "axe.min.js").read_text()


def faults_of(page, axe, paths):
    faults = {}
    for path in paths:
        assert page.goto(path).status == (404 if "nowhere" in path else 200), path
        if path.endswith(("/desk", "/work")):
            page.locator("#desk :is(form, section)").first.wait_for()
        page.evaluate(axe)
        for fault in page.evaluate(CHECK, RULES):
            faults.setdefault(fault[:200], path)
    return faults


def fill(team):
    """Returns the parts of paths that name what was made."""
    key = team.key
    team.declare_queue(reviewers_per_item=2, adjudicate=True, instructions="Read **all** of it.")
    key.put("/prices/small-model", {"input": 1, "output": 2})
    root = spans.chat(attributes={"session.id": "chat", "user.id": "u1"}, error="timed out")
    trace, step = root["traceId"], root["spanId"]
    key.send(root, spans.generation(trace, step), spans.retrieval(trace, step, "Parcels take two days."))
    for item, tone in zip(team.queue_items(3), ["warm", "curt", "warm"], strict=True):
        team.score_fully(item)
        for name, said in [("ada", "warm"), ("bo", tone)]:
            answers = [ANSWERS[0], {"name": "tone", "string_value": said}]
            key.post(f"{QUEUE}/items/{item['id']}/submit", {"annotator": name, "scores": answers})
    key.post(f"{QUEUE}/items", {"trace_id": trace})
    run = team.start_run({"input": "How long?", "expected_output": "Thirty days."})
    key.send(spans.answering(run, "1" * 32))
    return {
        "traces/{id}": f"traces/{trace}",
        "sessions/{id}": "sessions/chat",
        "runs/{id}": f"runs/{run}",
        "datasets/{name}": "datasets/cases",
        "queues/{name}": "queues/weekly-review",
        "score-configs/{name}": "score-configs/accuracy",
    }


def pages_of(team, names):
    paths = []
    for endpoint in ENDPOINTS:
        path = endpoint.path.replace("{project}", team.project_id).replace("{org}", team.org_id)
        for pattern, name in names.items():
            path = path.replace(pattern, name)
        if not path.startswith(("/api/", "/v1/", "/v2/")) and not any(part in path for part in NOT_PAGES):
            paths.append(path)
    return [path for path in paths if path not in FOR_STRANGERS and not path.endswith("/sign-in")]


@pytest.mark.parametrize("screen", SCREENS)
def test_full_pages(browse, team, axe, screen):
    team.sql("UPDATE accounts SET is_operator = true WHERE id = %s", team.owner.id)
    page = browse(team.owner, "/account", **SCREENS[screen])
    assert faults_of(page, axe, pages_of(team, fill(team))) == {}


def test_empty_pages(browse, team, axe):
    team.declare_queue()
    empty = [path for path in pages_of(team, {"queues/{name}": "queues/weekly-review"}) if "{" not in path]
    paths = [path for path in empty if path.startswith(team.pages) and "/settings" not in path]
    assert faults_of(browse(team.owner, "/account"), axe, [*paths, f"{team.pages}/queues/nowhere"]) == {}


@pytest.mark.parametrize("screen", SCREENS)
def test_pages_for_strangers(browse, hosted, axe, screen):
    assert faults_of(browse(Caller(hosted.url), "/sign-in", **SCREENS[screen]), axe, FOR_STRANGERS) == {}
