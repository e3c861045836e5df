"""The only code that touches nbgrader's internals."""
