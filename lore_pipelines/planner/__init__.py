"""Rules for what to build automatically, and when. The sensors and the schedule in `assets/` apply them."""
