"""Functions shared by the IMAP and Bichon tests."""


def write_message(number):
    return b"From: ann@example.com\r\nSubject: letter %d\r\n\r\nText\r\n" % number


def fetch(mailbox, cursor=None):
    batches = list(mailbox.fetch(cursor))
    return [item for batch in batches for item in batch.items], batches[-1].cursor if batches else cursor


def list_contents(items):
    return sorted(item.content for item in items)
