"""Projects, the seed file that they come from, and the matching of mail to them."""
