"""Outlook's own formats. A .msg or winmail.dat is converted to MIME, then parsed like any other message."""

from lore_pipelines.mail.parsers.outlook.msg import convert_msg
from lore_pipelines.mail.parsers.outlook.rtf import convert_rtf
from lore_pipelines.mail.parsers.outlook.tnef import convert_tnef

__all__ = ["convert_msg", "convert_rtf", "convert_tnef"]
