"""What pages must do that needs no browser."""

import re

import pytest

from tests.support.callers import Caller
from tracedesk.ui.markdown import render_markdown


def test_a_page_opened_signed_out_leads_to_sign_in_and_remembers_the_way_back(team):
    visitor = Caller(team.url).http
    page = visitor.get(f"{team.pages}/traces?status=error", follow_redirects=True)
    assert page.url.path.endswith("/sign-in") and f'data-then="{team.pages}/traces?status=error"' in page.text


@pytest.mark.parametrize("target", ["//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"])
def test_sign_in_never_returns_to_another_site(team, target):
    assert "evil" not in Caller(team.url).http.get("/sign-in", params={"next": target}).text


@pytest.mark.parametrize(("role", "lands_on"), [("viewer", "queues"), ("reviewer", "queues"), ("auditor", "audit")])
def test_each_role_lands_on_a_page_that_it_may_see_and_every_link_there_works(team, item, role, lands_on):
    person = team.member(role, queues=["weekly-review"]).http
    page = person.get("/", follow_redirects=True)
    assert page.url.path.endswith(lands_on) and "script-src 'self'" in page.headers["Content-Security-Policy"]
    for link in set(re.findall(r'href="(/[^"]*)"', page.text)):
        assert person.get(link, follow_redirects=True).status_code == 200, link


def test_a_page_of_another_project_or_beyond_the_role_is_an_error_page(team, other_team):
    assert other_team.owner.http.get(f"{team.pages}/traces").status_code == 404
    page = team.member("reviewer").http.get(f"{team.pages}/traces")
    assert page.status_code == 403 and "may not read traces" in page.text


def test_markdown_keeps_html_as_text_and_loads_nothing():
    html = render_markdown(
        "<thinking>a</thinking> ![x](https://e.example/p.png) [y](javascript:alert(1))\n\n[1]: http://k"
    )
    assert (
        "&lt;thinking&gt;" in html and "<img" not in html and 'href="javascript' not in html and "[1]: http://k" in html
    )


def test_pages_are_compressed_and_the_api_is_not(team, items):
    assert team.owner.http.get(f"{team.pages}/traces").headers["Content-Encoding"] == "gzip"
    assert "Content-Encoding" not in team.owner.request("GET", "/traces").headers


def test_a_static_file_is_kept_only_under_the_address_of_its_own_release(team):
    own = re.search(r'"(/static/\w+/base.css)"', team.owner.http.get("/account").text)[1]
    kept = [team.owner.http.get(path).headers["Cache-Control"] for path in (own, "/static/another/base.css")]
    assert ["immutable" in header for header in kept] == [True, False]
