"""A real SMTP server on loopback."""

import email
import email.policy
import re
import socket
import time

from aiosmtpd.controller import Controller


class Mailbox:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"smtp://127.0.0.1:{port}"
        self.unread = []
        self.refusals_left = 0
        self._smtp = Controller(self, hostname="127.0.0.1", port=port)

    async def handle_DATA(self, _server, _session, envelope):
        if self.refusals_left:
            self.refusals_left -= 1
            return "451 Try again later"
        self.unread.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"

    def take(self, address):
        deadline = time.monotonic() + 20
        while not (found := [mail for mail in self.unread if mail[0] == [address]]):
            assert time.monotonic() < deadline, f"no mail came for {address}"
            time.sleep(0.02)
        self.unread.remove(found[0])
        return found[0][1]

    def link(self, address):
        return re.search(r"\S+#token=\S+", self.take(address).get_content())[0]

    def token(self, address):
        return self.link(address).split("#token=")[1]

    def __enter__(self):
        self._smtp.start()
        return self

    def __exit__(self, *_):
        self._smtp.stop()
