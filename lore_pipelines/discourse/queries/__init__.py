"""What commands, pages and tools read about this subject."""
