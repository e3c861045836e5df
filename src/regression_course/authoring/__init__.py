"""Starting a course, and proving its assignments fit to hand out."""
