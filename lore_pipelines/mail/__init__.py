"""Mail: collecting it from sources, archiving it as Communications, and grouping those into threads."""
