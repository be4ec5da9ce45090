"""A mock IMAP server on loopback that, like 163.com, requires the ID command. It offers no STARTTLS."""

import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer


@contextmanager
def serve_netease(message, refusals=(), uids=range(1, 2)):
    """Yields the URL of an account that holds this one message, and a list of the commands received.

    `refusals` has the words with which to refuse a command. `uids` makes the folder list more messages.
    """
    heard = []
    size = len(message)
    answers = {
        b"CAPABILITY": b"* CAPABILITY IMAP4rev1 ID\r\n",
        b"ID": b'* ID ("name" "Coremail Imap")\r\n',
        b"LIST": b'* LIST () "/" "INBOX"\r\n',
        b"EXAMINE": b"* %d EXISTS\r\n* OK [UIDVALIDITY 1] UIDs valid\r\n" % len(uids),
        b"FETCH": b"* 1 FETCH (UID 1 RFC822.SIZE %d BODY[] {%d}\r\n%s)\r\n" % (size, size, message),
        b"LOGOUT": b"* BYE\r\n",
    }

    class Handler(StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"* OK ready\r\n")
            for line in self.rfile:
                tag, command, *arguments = line.replace(b" UID ", b" ", 1).split()
                heard.append(command)
                if command == b"EXAMINE" and b"ID" not in heard:
                    self.wfile.write(tag + b" NO EXAMINE Unsafe Login\r\n")
                elif command in refusals:
                    self.wfile.write(tag + b" " + refusals[command] + b"\r\n")
                elif command == b"SEARCH":
                    first, _, last = (
                        arguments[0].partition(b":") if b":" in arguments[0] else (b"1", b"", b"*")
                    )
                    found = uids[int(first) - 1 : None if last == b"*" else int(last)]
                    listed = " ".join(map(str, found)).encode()
                    self.wfile.write(b"* SEARCH " + listed + b"\r\n" + tag + b" OK done\r\n")
                else:
                    self.wfile.write(answers.get(command, b"") + tag + b" OK done\r\n")

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"imap://ann@127.0.0.1:{server.server_address[1]}", heard
        finally:
            server.shutdown()
