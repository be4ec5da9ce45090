"""Real git repositories for tests, with fixed authors and dates."""

import os
import subprocess
from datetime import date, timedelta


class Repo:
    def __init__(self, path):
        self.path, self.days = path, 0
        path.mkdir(exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, given=None):
        day = f"{date(2024, 1, 1) + timedelta(days=self.days)}T12:00:00Z"
        who = {"NAME": "Ada", "EMAIL": "ada@example.com", "DATE": day}
        environment = {
            f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()
        }
        environment |= {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "PATH": os.environ["PATH"],
        }
        command = ["git", "-C", str(self.path), *map(str, arguments)]
        return (
            subprocess.run(command, input=given, env=environment, capture_output=True, check=True)
            .stdout.decode()
            .strip()
        )

    def write(self, files):
        """Writes the files, and deletes each one whose content is None."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, message, files=None):
        self.days += 1
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-F-", given=message.encode())
        return self.git("rev-parse", "HEAD")

    def revert(self, sha):
        self.days += 1
        self.git("revert", "--no-edit", sha)
        return self.git("rev-parse", "HEAD")

    def merge(self, message, *commits):
        self.git("checkout", "-q", "-B", "topic")
        shas = [self.commit(*commit) for commit in commits]
        self.git("checkout", "-q", "main")
        self.git("merge", "--no-ff", "topic", "-m", message)
        return shas


def write_adr(number, title, status="Accepted", decision="We will do so.", more=""):
    return (
        f"# {number}. {title}\n\nDate: 2024-01-{number:02}\n\n## Status\n\n{status}\n\n"
        f"## Context\n\nSomething had to be settled.\n\n## Decision\n\n{decision}\n\n{more}"
    )


REASONED = "Keep sessions in Redis instead of cookies\n\nWe chose it because cookies are limited to 4 KB."
