"""Issue trackers: everything that turns an export or a server into items, discussions, events and links."""
