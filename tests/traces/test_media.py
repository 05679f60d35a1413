import base64

import pytest

from tests.support import spans
from tests.support.callers import QUEUE
from tests.support.captures import CAPTURES, send_capture
from tests.support.spans import PICTURE, PICTURE_ID, PICTURE_URL


def files(team):
    return team.sql("SELECT count(data) FROM media WHERE project_id = %s", team.project_id)[0][0]


def image_of(key, trace_id):
    return key.get(f"/traces/{trace_id}")["input"][0]["content"][1]["image_url"]["url"]


def test_an_image_is_stored_once_whichever_library_sends_it_however_often(team, key):
    for capture in CAPTURES:
        send_capture(key, capture)
    copies = "SELECT count(*) FROM observations WHERE project_id = %s AND strpos(content::text, 'iVBORw0KGgo') > 0"
    assert files(team) == 1 and team.sql(copies, team.project_id) == [(0,)]
    reply = key.request("GET", f"/media/{PICTURE_ID}")
    assert (reply.content, reply.headers["Content-Type"]) == (PICTURE, "image/png")


@pytest.mark.parametrize("claimed", ["image/svg+xml", "image/png"])
def test_a_file_that_is_no_picture_is_never_served_as_a_page(key, claimed):
    page = base64.b64encode(b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>').decode()
    [trace_id] = key.send(spans.showing(f"data:{claimed};base64,{page}"))
    headers = key.http.get(image_of(key, trace_id)).headers
    assert (headers["Content-Type"], headers["Content-Disposition"]) == ("application/octet-stream", "attachment")
    assert "sandbox" in headers["Content-Security-Policy"] and headers["X-Content-Type-Options"] == "nosniff"


def test_text_that_only_looks_like_an_image_stays_as_it_was(team, key):
    [trace_id] = key.send(spans.showing("data:image/png;base64,A"))
    assert image_of(key, trace_id) == "data:image/png;base64,A" and files(team) == 0


@pytest.mark.parametrize(
    "said",
    [
        f"https://cms.example.com/api/v1/media/{PICTURE_ID}",
        "Download https://cms.example.com/api/v1/media/3f2504e0-4f89-41d3-9a0c-0305e82c3301 please",
        f'Use <img src="{PICTURE_URL}"> or {PICTURE_URL} here',
        "data:image/png;base64,YOURDATA",
    ],
)
def test_text_that_speaks_of_an_image_stays_as_it_was(team, key, said):
    [trace_id] = key.send(spans.chat(said))
    assert key.get(f"/traces/{trace_id}")["input"] == said and files(team) == 0


def test_an_image_is_served_only_to_those_who_may_read_its_trace(team, other_team, key, queue):
    other_picture = f"data:image/png;base64,{base64.b64encode(PICTURE + b'!').decode()}"
    handed, unseen = key.send(spans.showing(PICTURE_URL), spans.showing(other_picture))
    [item_id] = key.post(f"{QUEUE}/items", {"trace_id": handed})["ids"]
    reviewer = team.member("reviewer", queues=["weekly-review"])
    through_item = f"{QUEUE}/items/{item_id}/media"
    reviewer.get(f"{through_item}/{PICTURE_ID}", expect=404)
    reviewer.get(f"{QUEUE}/next")
    assert reviewer.request("GET", f"{through_item}/{PICTURE_ID}").content == PICTURE
    reviewer.get(f"{through_item}/{image_of(key, unseen).rpartition('/')[2]}", expect=404)
    other_team.key.send(spans.showing(f"/api/v1/media/{PICTURE_ID}"))
    other_team.key.get(f"/media/{PICTURE_ID}", expect=404)


def test_an_image_goes_with_the_last_trace_that_refers_to_it(team, key):
    address = key.http.post("/v2/traces/1/spans/2/images", json={"image_name": "a.png"}).json()["url"]
    key.http.post(address, json={"image_data": base64.b64encode(PICTURE).decode()})
    remaining = []
    for trace_id in key.send(spans.showing(PICTURE_URL), spans.showing(PICTURE_URL), spans.showing(address)):
        team.owner.delete(f"/traces/{trace_id}", confirm=trace_id)
        remaining.append(files(team))
    assert remaining == [1, 1, 0]
