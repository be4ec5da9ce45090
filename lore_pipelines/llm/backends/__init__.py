"""One module for each backend, and the code they share. An SDK is imported only when it is needed."""
