"""`lore forget`: erases mail from every store of a home. `eraser.py` has the order of the steps."""
