"""The multilingual sentence encoder that `local` solvers may use: downloading, finding and running it."""
