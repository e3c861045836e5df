"""The only code that touches nbgrader's internals."""

import sys

from regression_course.errors import CourseError

if sys.platform == "win32":  # submissions are read with O_NOFOLLOW, and graded in forks
    raise CourseError("The course's tools do not run on Windows itself. Run them in WSL 2.")
