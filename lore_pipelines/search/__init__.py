"""Code that fills the search index and runs full-text queries on it, in English and Chinese."""
