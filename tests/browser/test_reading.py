import base64
import re

import pytest
from playwright.sync_api import expect

from tests.support import spans
from tests.support.callers import QUEUE
from tests.support.captures import CAPTURES, send_capture

RAW_JSON = re.compile(r'[{\[]\s*"|"\s*:\s*["{\[]|\\u[0-9a-f]{4}|base64')


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda capture: capture["file"])
def test_every_capture_reads_as_a_conversation_with_no_raw_json(browse, team, key, capture):
    send_capture(key, capture)
    page = browse(team.owner, f"{team.pages}/traces")
    for trace in capture["traces"]:
        page.goto(f"{team.pages}/traces/{trace['trace_id']}")
        dialogue = page.locator(".split > div > .dialogue")
        expect(dialogue.locator("> .turn.user")).to_contain_text(re.compile("teapot from order|gift card|turn 70"))
        outcome = dialogue.locator("> .notice.bad" if trace["error_count"] else "> .turn.assistant").last
        expect(outcome).to_contain_text(re.compile("kettle boiled over|refund of 34,50 €|lookup_order"))
        for fold in dialogue.locator(".action > summary").all():
            expect(fold).to_have_text(re.compile(r"^\s*(Called lookup_order\s*$|Retrieved )"))
            fold.click()
        shown = page.locator("main").inner_text()
        assert not RAW_JSON.search(shown) and "hidden_params" not in shown


def test_a_reviewer_sees_a_large_image_inline_and_a_broken_one_stops_nothing(browse, team, key, queue):
    large = f"data:image/png;base64,{base64.b64encode(spans.PICTURE + bytes(5_000_000)).decode()}"
    traces = key.send(spans.showing(large), spans.showing("data:image/png;base64,AAAA"))
    key.post(f"{QUEUE}/items", [{"trace_id": id} for id in traces])
    page = browse(team.member("reviewer", queues=["weekly-review"]), f"{team.pages}{QUEUE}/desk")
    expect(page.locator("img.attachment")).to_have_js_property("naturalWidth", 4)
    page.keyboard.type("s\n")
    expect(page.get_by_text("Item 2")).to_be_visible()
    page.keyboard.type("s\n")
    expect(page.get_by_text("All done")).to_be_visible()


def test_a_file_is_imported_into_a_queue_after_its_columns_are_named_and_reads_as_a_thread(browse, team, queue):
    page = browse(team.owner, f"{team.pages}/traces")
    page.get_by_role("link", name="Import a file").click()
    content = b"Ticket;Reply;Thread\nFirst?;One.;t1\nSecond?;Two.;t1\n"
    page.get_by_label("File").first.set_input_files({"name": "week.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_label("Also add them").select_option("weekly-review")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("alert")).to_contain_text("among Ticket, Reply, Thread")
    page.get_by_label("Column for input").fill("Ticket")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#toast")).to_have_text("Imported 2; 0 already there. Queued 2.")
    page.get_by_role("link", name="Threads").click()
    page.get_by_role("link", name="t1").click()
    expect(page.locator(".turn")).to_contain_text(["First?", "One.", "Second?", "Two."])


def test_a_dataset_gets_a_case_and_its_run_shows_the_answer_and_the_summary(browse, team, key):
    page = browse(team.owner, f"{team.pages}/datasets")
    page.get_by_role("button", name="New dataset").click()
    page.get_by_label("Name", exact=True).fill("sums")
    page.get_by_role("button", name="Create").click()
    page.get_by_role("button", name="Add a case").click()
    page.get_by_label("Input").fill("2+2")
    page.get_by_label("Expected output").fill("four")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_text("Version 1 of 1")).to_be_visible()

    run, [case] = key.post("/datasets/sums/runs", {"name": "first"}), key.get("/datasets/sums/items")["items"]
    [trace_id] = key.send(spans.chat("2+2", "five", {"tracedesk.run_id": run["id"], "tracedesk.item_id": case["id"]}))
    key.post("/scores", {"trace_id": trace_id, "name": "correct", "value": False})
    page.get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="first").click()
    expect(page.locator("tbody td")).to_contain_text(["2+2", "four", "five"])
    expect(page.locator(".tiles")).to_contain_text("0 mean of 1")
