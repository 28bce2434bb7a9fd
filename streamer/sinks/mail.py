"""Sends mail over SMTP."""

import smtplib
import ssl
from base64 import b64encode
from urllib.parse import unquote, urlsplit

from streamer.sinks.destinations import TIMEOUT_SECONDS, Destination
from streamer.sinks.errors import Fault, SendError
from streamer.sinks.messages import Message, email_message

AUTHENTICATED, CHALLENGE, FIRST_PERMANENT_CODE = 235, 334, 500


def mail(destination: Destination, notice: Message) -> None:
    parts, tls, (sender, *recipients) = urlsplit(destination.url), ssl.create_default_context(), destination.mailboxes
    host, is_plain = parts.hostname or "", parts.scheme == "smtp"
    try:
        with (
            smtplib.SMTP(host, parts.port or 587, timeout=TIMEOUT_SECONDS)
            if is_plain
            else smtplib.SMTP_SSL(host, parts.port or 465, timeout=TIMEOUT_SECONDS, context=tls) as server
        ):
            if is_plain and host not in ("localhost", "127.0.0.1", "::1"):  # never in the clear off this machine
                server.starttls(context=tls)
            if parts.username:
                _log_in(server, unquote(parts.username), unquote(parts.password or ""))
            refused = server.send_message(email_message(notice, sender, recipients), sender, recipients)
    except smtplib.SMTPRecipientsRefused as error:
        refused = error.recipients
    except OSError as error:
        code = getattr(error, "smtp_code", 0)
        is_final = isinstance(error, smtplib.SMTPDataError) and code >= FIRST_PERMANENT_CODE
        problem = f"the mail was not taken ({type(error).__name__} {code or ''}".strip() + ")"
        raise SendError(problem, Fault.PERMANENT if is_final else Fault.TARGET) from None
    if refused:
        which = ", ".join(f"{recipients.index(name) + 1} (SMTP {code})" for name, (code, _) in refused.items())
        # Another try would send a second copy to those who have had it.
        may_retry = len(refused) == len(recipients) and min(refused.values())[0] < FIRST_PERMANENT_CODE
        problem = f"of {len(recipients)} recipients, the server refused number {which}"
        raise SendError(problem, Fault.TARGET if may_retry else Fault.PERMANENT)


def _log_in(server: smtplib.SMTP, user: str, password: str) -> None:
    """smtplib takes only ASCII, whereas the mechanisms carry UTF-8 (RFC 4616)."""
    if (user + password).isascii():
        server.login(user, password)
        return
    server.ehlo_or_helo_if_needed()
    has_plain = "PLAIN" in server.esmtp_features.get("auth", "").upper().split()
    code, reply = server.docmd("AUTH", "PLAIN" if has_plain else "LOGIN")
    for answer in [f"\0{user}\0{password}"] if has_plain else [user, password]:
        if code == CHALLENGE:
            code, reply = server.docmd(b64encode(answer.encode()).decode())
    if code != AUTHENTICATED:
        raise smtplib.SMTPAuthenticationError(code, reply)
