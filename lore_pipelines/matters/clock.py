"""Today's date in the user's time zone, which deferrals and delegation periods are compared with."""

from datetime import date, datetime


def get_today() -> date:
    return datetime.now().astimezone().date()
