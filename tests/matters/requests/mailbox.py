"""A mailbox of invented mail that the real local model reads."""

from lore_pipelines.mail.parsers import parse_message
from lore_pipelines.matters.queries.requests import read_requests
from tests.mail.compose import compose, deliver
from tests.matters.scenario import ME, MailUser, day

ANN, BOB = "Ann Roe <ann@customer.example>", "Bob Hale <bob@maker.example>"


class Mailbox(MailUser):
    def __init__(self, home, folder):
        super().__init__(home, folder)
        self.model = None

    def add(self, name, text, on=2, re="", sender=ANN, to=None, **mail):
        """Days are those of March 2026, whose 2nd is a Monday."""
        to = to or (ANN if sender == ME else f"Mia Chen <{ME}>")
        content = compose(name, f"{day(on):%d %b %Y}", text=text, In_Reply_To=re, From=sender, To=to, **mail)
        deliver(self.inbox, **{name: content})
        self.ids[name] = parse_message(content).id

    def rows(self, name):
        return read_requests(self.home, [self.ids[name]])

    def sure(self, name):
        """Describes each sure request of the mail, such as `me open 03-06`."""
        rows = (each for each in self.rows(name) if each.confidence >= 0.5)
        return [
            " ".join([e.owed_by, e.state, *([f"{e.due:%m-%d}"] if e.due else []), *["!"] * e.is_urgent])
            for e in rows
        ]
