"""The reasons for a Project Hint: what was found, and where."""

from lore_pipelines.text.reasons import define

NAMED = define("projects.named", '"{words}" in the {place}')
RESEMBLED = define("projects.resembled", 'words of "{words}" in the {place}')
REPLY = define("projects.reply", "reply to {mail}")
CORRECTED = define("projects.corrected", "set by a person")
LINKED = define("projects.linked", "linked to a Matter")
