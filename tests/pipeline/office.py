"""A home with a source of each kind, and the changes that people make to the sources and in Lore."""

import random
from datetime import date, timedelta

from lore_pipelines.config.schema import add_addresses
from tests.decisions.repositories import REASONED, Repo, write_adr
from tests.mail.compose import compose, deliver, to_mbox
from tests.tracker.payloads import comment, write_json
from tests.triage.items import crash, issue, pull

ME, TRACKER = "me@maker.example", "acme/pump"
CODES = ["PRJ-26-0001", "PRJ-26-0002", "PRJ-26-0003", "PRJ-26-0004"]
PARTS = ["busbar", "clamp", "gasket", "hinge", "impeller", "nozzle", "piston", "rotor", "spindle", "washer"]
REQUESTS = [
    ("RFQ", "Please send us your quotation for the {} by Friday."),
    ("Complaint", "We found cracks in the delivered {}. Please send an 8D report next week."),
    ("Samples", "Please ship five samples of the {} to our plant."),
    ("Lunch", "Thanks, the {} looks fine."),
]
REMARKS = [
    "Which version is it?",
    "It still leaks.",
    "We decided to use Redis instead of files, because it expires keys.",
    "Should the {} be rubber or steel?",
    "We decided on steel for the {}, because rubber ages.",
]
MAIL_CHANGES = ["write", "reply", "reply_early", "send_parent", "duplicate", "attach", "remove_mail"]
LOG_CHANGES = ["write_log", "remove_log"]
TRACKER_CHANGES = ["open_item", "edit_item", "delete_item", "add_comment", "edit_comment", "delete_comment"]
GIT_CHANGES = ["decide", "record", "merge", "revert", "amend", "move_file", "add_template"]
ACTIONS = [
    *("add_project", "add_alias", "import_seeds", "approve", "reject", "split", "join", "correct_mail"),
    *("correct_triage", "mark_duplicate", "correct_decision"),
]
CHANGES = [*MAIL_CHANGES, *LOG_CHANGES, *TRACKER_CHANGES, *GIT_CHANGES, *ACTIONS, "remove_source"]


class Office:
    """Each name in `CHANGES` is a method that makes one random change."""

    def __init__(self, lore, folder, seed):
        self.lore, self.folder, self.random = lore, folder, random.Random(seed)
        self.count, self.mail, self.unsent, self.items, self.adrs = 0, {}, {}, {}, 0
        self.repo, self.files = Repo(folder / "pump"), [f"app/{part}.py" for part in PARTS]
        self.spare = ["spare_vault", "spare_mail", "spare_tracker", "spare_git"]
        add_addresses(lore.home.config_path, [ME])
        self._fill_sources()
        self._add_sources()
        for code in CODES[:2]:
            lore("project", "add", code)

    def _fill_sources(self):
        self.repo.commit("Start", {path: f"name = '{path}'\n" for path in self.files})
        for _ in range(120):
            self.open_item()
        for _ in range(60):
            self.repo.commit("Tidy", self._touch())
        for change in [self.write, self.write, self.reply, self.write_log, self.decide] * 8:
            change()
        for change in (self.reply_early, self.attach, self.duplicate, self.record, self.merge):
            change()
        self.write_log("spare_vault")
        self.write("spare_mail")
        write_json(
            self.folder / "spare_tracker/1.json", crash(1, html_url="https://github.example/a/b/issues/1")
        )
        Repo(self.folder / "spare_git").commit(REASONED, {"a.py": "a = 1\n"})

    def _add_sources(self):
        add = ("source", "add")
        self.lore(*add, "vault", self.folder / "vault", "--scope", "Log")
        self.lore(*add, "mail", self.folder / "inbox")
        self.lore(*add, "mail", self.folder / "copies.mbox")
        self.lore(*add, "tracker", self.folder / "export", "--name", TRACKER)
        self.lore(*add, "git", self.repo.path, "--project", TRACKER)
        for name in self.spare:
            self.lore(*add, name.removeprefix("spare_"), self.folder / name, "--name", name)

    def _next(self):
        self.count += 1
        return self.count

    def _pick(self, options):
        return self.random.choice(list(options))

    def _pick_row(self, query):
        return self._pick(self.lore.sql(f"{query} ORDER BY ALL"))

    def pick_day(self):
        """Returns a recent day, because Dagster compares an asset's months only if there are under 100."""
        return date.today().replace(day=1) - timedelta(days=self.random.randint(1, 110))  # noqa: DTZ011

    def remove_source(self):
        self.lore("source", "remove", self.spare.pop(self.random.randrange(len(self.spare))))

    # Mail

    def _compose(self, parent=None, **more):
        name, part, (topic, text) = f"m{self._next()}", self._pick(PARTS), self._pick(REQUESTS)
        subject = f"{topic} {part} {self._pick([*CODES, *CODES[:2], '', ''])}"
        if parent:
            subject = f"Re: {(self.mail | self.unsent)[parent][0]}"
            more |= self._pick([{"In_Reply_To": parent}, {"References": parent}])
            more |= self._pick([{}, {}, {"From": ME, "To": "ann@customer.example"}])
        day = f"{self.pick_day():%d %b %Y}"
        return name, (subject, compose(name, day, subject=subject, text=text.format(part), **more))

    def _deliver(self, name, mail, folder="inbox"):
        self.mail[name] = mail
        deliver(self.folder / folder, **{name: mail[1]})

    def write(self, folder="inbox"):
        self._deliver(*self._compose(), folder)

    def reply(self):
        self._deliver(*self._compose(self._pick(self.mail)))

    def reply_early(self):
        """Delivers two replies to a mail that has not arrived."""
        parent, self.unsent[parent] = self._compose()
        for _ in range(2):
            self._deliver(*self._compose(parent))

    def send_parent(self):
        if not self.unsent:
            self.reply_early()
        self._deliver(*self.unsent.popitem())

    def duplicate(self):
        with (self.folder / "copies.mbox").open("ab") as mbox:
            mbox.write(to_mbox(b"X-Copy: yes\n" + self._pick(self.mail.values())[1]))

    def attach(self):
        terms = f"Tin plating for the {self._pick(PARTS[:2])} of {self._pick(CODES)}.".encode()
        self._deliver(*self._compose(self._pick([None, self._pick(self.mail)]), files=[("terms.txt", terms)]))

    def remove_mail(self):
        self._pick(sorted((self.folder / "inbox").iterdir())).unlink()

    # The work log

    def write_log(self, vault="vault"):
        """Writes a new note, or replaces one, whose date may then move it to another month."""
        note = self.folder / vault / f"Log/note {self.random.randrange(10)}.md"
        note.parent.mkdir(parents=True, exist_ok=True)
        links = " ".join(f"[[{self._pick(CODES)} {self._pick(PARTS)}]]" for _ in range(2))
        note.write_text(f"---\ndate: {self.pick_day()}\n---\n{links}\n", encoding="utf-8")

    def remove_log(self):
        self._pick(sorted((self.folder / "vault/Log").iterdir())).unlink()

    # The tracker

    def _export(self, item):
        self.items[item["number"]] = item
        write_json(self.folder / f"export/{item['number']}.json", item)

    def _pick_item(self, has_comments=False):
        """Prefers the latest items, so that changes meet each other and the commits."""
        items = [item for item in self.items.values() if item["comment_data"] or not has_comments]
        return self._pick(items[-8:])

    def _invent_comment(self):
        text, by = self._pick(REMARKS).format(self._pick(PARTS)), self._pick(["maintainer", "bo"])
        return comment(self._next(), text, by, f"{self.pick_day()}T09:00:00Z")

    def _invent_item(self, number):
        other, (part, place) = self._pick([*self.items, number][-8:]), self.random.sample(PARTS, 2)
        link = self._pick(["", "", "Fixes", "Duplicate of", "Blocked by", "See"])
        body = f"It happens near the {place}. " + (link and f"{link} #{other}")
        more = {
            "at": f"{self.pick_day()}T08:00:00Z",
            "labels": self._pick([[], ["bug"], ["enhancement"]]),
            "state": self._pick(["open", "open", "closed"]),
            "by": f"user{self.random.randrange(60)}",
            "comment_data": [self._invent_comment() for _ in range(self._pick([0, 0, 1, 2]))],
        }
        if number % 4 == 0:
            return pull(number, f"Mend the {part}", body, **more)
        is_crash = self.random.random() < 0.1
        return crash(number, **more) if is_crash else issue(number, f"The {part} fails", body, **more)

    def open_item(self):
        self._export(self._invent_item(self._next()))

    def edit_item(self):
        item = self._pick_item()
        invented = self._invent_item(item["number"])
        self._export(item | {field: invented[field] for field in ("title", "body", "labels", "state")})

    def delete_item(self):
        number = self.items.pop(self._pick_item()["number"])["number"]
        (self.folder / f"export/{number}.json").unlink()

    def add_comment(self):
        item = self._pick_item()
        item["comment_data"].append(self._invent_comment())
        self._export(item)

    def edit_comment(self):
        item = self._pick_item(has_comments=True)
        self._pick(item["comment_data"])["body"] = f"{self._invent_comment()['body']} Edit {self._next()}."
        self._export(item)

    def delete_comment(self):
        item = self._pick_item(has_comments=True)
        item["comment_data"].remove(self._pick(item["comment_data"]))
        self._export(item)

    # The repository

    def _touch(self):
        path = self._pick(self.files)
        return {path: f"{(self.repo.path / path).read_text()}x = {self._next()}\n"}

    def _explain(self):
        cited = self._pick([f"See ADR {self.adrs + 1}", "See ADR 1", f"Fixes #{self._pick_item()['number']}"])
        return f"{REASONED.replace('sessions', f'{self._pick(PARTS)} {self._next()}')} {cited}."

    def decide(self):
        self.repo.commit(self._explain(), self._touch())

    def record(self):
        self.adrs += 1
        more = f"Supersedes ADR {self.adrs - 1}. In `{self._pick(self.files)}`."
        adr = write_adr(self.adrs, f"Queue {self.adrs}", more=more)
        self.repo.commit("Record", {f"adr/{self.adrs:04}-queue.md": adr})

    def merge(self):
        number, at = self._next(), f"{self.pick_day()}T08:00:00Z"
        self.repo.merge(f"Merge pull request #{number} from a/b", ("Work", self._touch()))
        more = {"state": "closed", "at": at, "merged_at": at, "comment_data": [self._invent_comment()]}
        self._export(pull(number, f"Change {number}", self._explain(), **more))

    def revert(self):
        """Reverts an earlier decision in words only, so that it cannot conflict with later commits."""
        found = self.repo.git("log", "--grep=^Keep", "--format=%H %s").splitlines()
        sha, subject = self._pick(found).split(" ", 1)
        self.repo.commit(f'Revert "{subject}"\n\nThis reverts commit {sha}.', self._touch())

    def amend(self):
        self.repo.git("commit", "--amend", "--allow-empty", "-m", self._explain())

    def move_file(self):
        old = self.files.pop(self.random.randrange(len(self.files)))
        self.files.append(f"core/n{self._next()}.py")
        self.repo.commit("Move", {self.files[-1]: (self.repo.path / old).read_text(), old: None})

    def add_template(self):
        form = f"---\nname: Bug\nlabels: bug\n---\nIt happens near the {self._pick(PARTS)}.\n"
        self.repo.commit("Add a form", {".github/ISSUE_TEMPLATE/bug.md": form})

    # People's actions

    def add_project(self):
        known = {row["code"] for row in self.lore.sql("SELECT code FROM projects")}
        code = next((code for code in CODES if code not in known), f"PRJ-27-{self._next():04}")
        self.lore("project", "add", code, "--title", self._pick(PARTS))

    def add_alias(self):
        self.lore(
            "project", "alias", self._pick(CODES[:2]), self._pick(PARTS), *self._pick([[], ["--strong"]])
        )

    def import_seeds(self):
        rows = f"code,title,status,responsibility\n{CODES[3]},{self._pick(PARTS)},confirmed,observed\n"
        self.lore.home.seed_path.write_text(rows, encoding="utf-8")
        self.lore("seeds", "import")

    def _pick_proposal(self):
        return self._pick(self.lore("review", "list", "--type", "proposed_change_set")["items"])["id"]

    def approve(self):
        self.lore("review", "approve", self._pick_proposal())

    def reject(self):
        self.lore("review", "reject", self._pick_proposal())

    def split(self):
        query = "SELECT communication_id AS id FROM thread_members WHERE parent_id IS NOT NULL"
        self.lore("mail", "split", self._pick_row(query)["id"])

    def join(self):
        threads = self.lore.sql("SELECT DISTINCT thread_id AS id FROM thread_members ORDER BY ALL")
        self.lore("mail", "join", *(row["id"] for row in self.random.sample(threads, 2)))

    def correct_mail(self):
        correction = self._pick([["--irrelevant"], ["--no-project"], ["-p", self._pick(CODES[:2])]])
        self.lore("mail", "correct", self._pick_row("SELECT id FROM communications")["id"], *correction)

    def _list_issues(self):
        query = f"SELECT id FROM triage_items WHERE project = '{TRACKER}' AND entity_type = 'issue'"
        return [row["id"] for row in self.lore.sql(f"{query} ORDER BY iid DESC LIMIT 8")]

    def correct_triage(self):
        correction = [
            "--type",
            self._pick(["bug", "question"]),
            "--severity",
            self._pick(["low", "critical"]),
        ]
        self.lore("triage", "set", self._pick(self._list_issues()), *correction)

    def mark_duplicate(self):
        self.lore(
            "triage", self._pick(["duplicate", "distinct"]), *self.random.sample(self._list_issues(), 2)
        )

    def correct_decision(self):
        id = self._pick(self.lore("decisions", "list", "--repo", "pump")["decisions"])["id"]
        verb, *options = self._pick([["confirm"], ["dismiss"], ["edit", "--title", "Keep the rotor dry"]])
        self.lore("decisions", verb, id, *options, "--repo", "pump")
