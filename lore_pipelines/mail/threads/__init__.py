"""Threading: the clues in each message, the threads built from them, and a person's splits and joins."""
