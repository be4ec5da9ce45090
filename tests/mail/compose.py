"""Writes the messages that the archive's tests read."""

from email.message import EmailMessage


def compose(name, day="02 Mar 2026", *, subject=None, text="Hello.", files=(), **headers):
    """Returns a message with Message-ID `name@example.com`. `In_Reply_To="a"` refers to message `a`."""
    message = EmailMessage()
    fields = {"From": "Ann <ann@customer.example>", "To": "me@maker.example", "Subject": subject or name}
    fields |= {"Message-ID": f"<{name}@example.com>", "Date": day and f"{day} 09:00:00 +0000"}
    for key, value in headers.items():
        is_reference = key in ("In_Reply_To", "References")
        fields[key.replace("_", "-")] = (
            " ".join(f"<{n}@example.com>" for n in value.split()) if is_reference else value
        )
    for key, value in fields.items():
        if value:
            message[key] = value
    message.set_content(text)
    for filename, content in files:
        kind = ("text", "plain") if filename.endswith(".txt") else ("application", "octet-stream")
        message.add_attachment(content, *kind, filename=filename)
    if files:
        message.set_boundary("next-part")
    return message.as_bytes()


def deliver(folder, **messages):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in messages.items():
        (folder / f"{name}.eml").write_bytes(content)
    return folder


def to_mbox(*messages, day="Mon Mar  2 09:00:00 2026"):
    return b"".join(f"From ann@customer.example {day}\n".encode() + message + b"\n" for message in messages)
