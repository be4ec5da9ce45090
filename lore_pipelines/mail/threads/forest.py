"""A union-find structure that links messages into trees and refuses any link that would make a cycle."""

from lore_pipelines.mail.records import LinkMethod


class Forest:
    """Trees of messages, in which each message is represented by its index in date order."""

    def __init__(self, size: int) -> None:
        self.links: dict[int, tuple[int, LinkMethod]] = {}
        """Each message's parent, and the method that found it."""
        self._shortcuts = list(range(size))

    def find_root(self, message: int) -> int:
        shortcuts = self._shortcuts
        while shortcuts[message] != message:
            shortcuts[message] = shortcuts[shortcuts[message]]
            message = shortcuts[message]
        return message

    def attach(self, message: int, parent: int, method: LinkMethod) -> bool:
        """Puts the tree that contains `message` under `parent`. Returns False if they are in one tree."""
        root = self.find_root(message)
        if root == self.find_root(parent):
            return False
        self.links[root] = (parent, method)
        self._shortcuts[root] = parent
        return True
