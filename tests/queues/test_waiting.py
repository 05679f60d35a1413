from tests.support.callers import ANSWERS, QUEUE
from tests.support.racing import eventually

MAIL = "/auth/me/daily-mail"


def waiting(person):
    return [(queue["name"], queue["waiting"], queue["to_decide"]) for queue in person.get("/auth/me/queues")["queues"]]


def test_my_queues_counts_what_i_have_not_reviewed_and_an_editors_disputes(team, key):
    team.declare_queue(reviewers_per_item=2, adjudicate=True)
    team.declare_queue("/queues/anyones")
    reviewer = team.member("reviewer", queues=["weekly-review"])
    team.queue_items(3)
    for _ in "12":
        item = reviewer.get(f"{QUEUE}/next")["item"]
        reviewer.post(f"{QUEUE}/items/{item['id']}/submit", {"scores": ANSWERS})
    key.post(
        f"{QUEUE}/items/{item['id']}/submit", {"annotator": "b", "scores": [ANSWERS[0] | {"value": 0}, ANSWERS[1]]}
    )
    assert waiting(reviewer) == [("weekly-review", 1, 0)]
    assert waiting(team.owner) == [("weekly-review", 0, 1), ("anyones", 0, 0)]
    assert waiting(team.member("auditor")) == []
    team.sql("UPDATE organisations SET require_two_factor = true WHERE id = %s", team.org_id)
    assert waiting(reviewer) == []


def test_the_daily_mail_says_the_same_and_only_while_something_waits(hosted_team, mailbox):
    team, owner = hosted_team, hosted_team.owner
    owner.put(MAIL, {"enabled": True}, expect=409)
    team.sql("UPDATE accounts SET email_confirmed = true WHERE id = %s", owner.id)
    owner.put(MAIL, {"enabled": True, "timezone": "Asia/Kolkata"})
    mailbox.take(owner.email)  # the invitation

    def morning_comes():
        due = "SELECT (due_at AT TIME ZONE 'Asia/Kolkata')::time(0)::text FROM jobs WHERE subject = %s"
        team.sql("UPDATE jobs SET due_at = now() WHERE subject = %s", owner.id)
        eventually(lambda: team.sql(due, owner.id) == [("07:00:00",)])

    morning_comes()
    team.declare_queue()
    team.queue_items(2)
    morning_comes()
    mail = mailbox.take(owner.email)
    assert mail["Subject"].startswith("2 items") and "weekly-review (Support): 2 to review" in mail.get_content()
    owner.put(MAIL, {"enabled": False})
    assert team.sql("SELECT FROM jobs WHERE subject = %s", owner.id) == []
