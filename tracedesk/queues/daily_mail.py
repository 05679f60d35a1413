"""A mail each morning that says what is waiting, for those who ask for it."""

from datetime import datetime, time, timedelta

from tracedesk.audit.actions import Action
from tracedesk.auth import accounts
from tracedesk.auth.models import Accounts
from tracedesk.platform import jobs
from tracedesk.platform.access import Actor, permissions_of
from tracedesk.platform.database import Db
from tracedesk.platform.errors import Conflict
from tracedesk.platform.mailing import Mail, queue_mail
from tracedesk.platform.models import now
from tracedesk.platform.schemas import Input, Label
from tracedesk.platform.settings import Settings
from tracedesk.platform.zones import zone_named
from tracedesk.queues import waiting

SENT_AT = time(7)

JOB = "daily mail"


class DailyMail(Input):
    enabled: bool
    timezone: Label = "UTC"


async def subscribe(db: Db, actor: Actor, settings: Settings, wanted: DailyMail) -> None:
    account, zone = await accounts.locked_own_account(db, actor), zone_named(wanted.timezone).key
    if wanted.enabled and not (settings.smtp_url and account.email_confirmed):
        raise Conflict("confirm your email address first" if settings.smtp_url else "this server sends no mail")
    before, after = account.daily_mail_zone, zone if wanted.enabled else None
    if before != after:
        account.daily_mail_zone = after
        await jobs.cancel(db, JOB, account.id)
        if after:
            await jobs.schedule(db, JOB, account.id, _until_morning(zone))
        change = {"before": {"daily_mail": before}, "after": {"daily_mail": after}}
        await accounts.record_for_account(db, actor, Action.ACCOUNT_UPDATED, account, **change)


@jobs.step_of(JOB)
async def _send(db: Db, job: jobs.Job) -> timedelta | None:
    account = await (await db.repository(Accounts)).get_one_or_none(id=job.subject)
    if account is None or account.daily_mail_zone is None:
        return None
    settings = db.database.settings
    queues = []
    suspended = await db.column("SELECT id FROM organisations WHERE suspended")
    for project in (await accounts.describe(db, account.id)).projects[: waiting.MAX_PROJECTS]:
        if project.org_id not in suspended and not account.disabled:
            person = Actor(type="account", id=account.id, permissions=permissions_of([project.role]))
            queues += [one for one in await waiting.in_project(db, person, project) if one.waiting or one.to_decide]
    await db.enter(None)
    if queues:
        await queue_mail(db, _mail(account.email, queues, settings.address))
    return _until_morning(account.daily_mail_zone)


def _mail(to: str, queues: list[waiting.MyQueue], address: str) -> Mail:
    def line(queue: waiting.MyQueue) -> str:
        counts = [(queue.waiting, "to review"), (queue.to_decide, "to decide")]
        work = ", ".join(f"{count:,} {what}" for count, what in counts if count)
        page = "/desk" if queue.waiting else "?disputed=true"
        return f"{queue.name} ({queue.project_name}): {work}\n{address}/p/{queue.project_id}/queues/{queue.id}{page}"

    total = sum(queue.waiting + queue.to_decide for queue in queues)
    text = "\n\n".join([*map(line, queues), f"To stop these mails, go to {address}/queues"])
    return Mail(to, f"{total:,} {'item is' if total == 1 else 'items are'} waiting for you in Tracedesk", text)


def _until_morning(zone: str) -> timedelta:
    here = now().astimezone(zone_named(zone))
    day = here.date() + timedelta(days=here.time() >= SENT_AT)
    return datetime.combine(day, SENT_AT, here.tzinfo) - now()
