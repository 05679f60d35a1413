"""Mail. It is queued in the transaction of the change that it tells of, and sent by whichever server is free."""

import asyncio
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct

from tracedesk.platform.database import Database, Db
from tracedesk.platform.logs import kind_of, log
from tracedesk.platform.schemas import new_id
from tracedesk.platform.sealing import Seal
from tracedesk.platform.settings import Settings

MAX_ATTEMPTS = 10  # over about eight hours
SMTP_TIMEOUT_SECONDS = 20

SEAL = Seal("mail")
# Taking a message postpones it, so that one whose sender dies is tried again.
_TAKE = """
UPDATE outbox SET attempts = attempts + 1, due_at = now() + interval '3 minutes'
WHERE id = (SELECT id FROM outbox WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING id, message, attempts
"""
_RETRY = "UPDATE outbox SET due_at = now() + make_interval(secs => 3 ^ attempts) WHERE id = %(id)s"


class Mail(Struct):
    to: str
    subject: str
    text: str


class _Waiting(Struct):
    id: str
    message: str
    attempts: int


async def queue_mail(db: Db, mail: Mail) -> None:
    sealed = await SEAL.to_store(db, msgspec.json.encode(mail))
    await db.execute("INSERT INTO outbox (id, message) VALUES (%(id)s, %(message)s)", id=new_id(), message=sealed)


async def deliver_one(database: Database, settings: Settings) -> bool:
    waiting = await database.run(lambda db: db.first(_Waiting, _TAKE))
    if waiting is None:
        return False
    afterwards = "DELETE FROM outbox WHERE id = %(id)s"
    try:
        await asyncio.to_thread(_send, settings, msgspec.json.decode(SEAL.open(settings, waiting.message), type=Mail))
    except Exception as error:  # whatever is wrong with one message, it must leave the outbox in the end
        cause = f"{kind_of(error)} {getattr(error, 'smtp_code', '')}".strip()
        log.warning("Attempt %d of %d to send a mail failed: %s", waiting.attempts, MAX_ATTEMPTS, cause)
        refusals = getattr(error, "recipients", {}).values()
        if waiting.attempts < MAX_ATTEMPTS and not any(code >= 500 for code, _ in refusals):
            afterwards = _RETRY
    await database.run(lambda db: db.execute(afterwards, id=waiting.id))
    return True


def _send(settings: Settings, mail: Mail) -> None:
    own_host = urlsplit(settings.address).hostname
    message = EmailMessage()
    message["From"] = settings.mail_from or f"Tracedesk <tracedesk@{own_host}>"
    message["To"], message["Subject"] = mail.to, " ".join(mail.subject.split())
    message["Date"], message["Message-ID"] = formatdate(usegmt=True), make_msgid(domain=own_host)
    message.set_content(mail.text)

    server, tls = urlsplit(settings.smtp_url), ssl.create_default_context()
    host = server.hostname or ""
    if server.scheme == "smtps":
        smtp: smtplib.SMTP = smtplib.SMTP_SSL(host, server.port or 465, timeout=SMTP_TIMEOUT_SECONDS, context=tls)
    else:
        smtp = smtplib.SMTP(host, server.port or 587, timeout=SMTP_TIMEOUT_SECONDS)
    with smtp:
        if server.scheme == "smtp" and host not in ("localhost", "127.0.0.1"):
            smtp.starttls(context=tls)
        if server.username:
            smtp.login(unquote(server.username), unquote(server.password or ""))
        smtp.send_message(message, to_addrs=[mail.to])
