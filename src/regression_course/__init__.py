"""An auto-graded course on linear regression, and the tools that run it."""
