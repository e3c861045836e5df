"""Roster, LMS files, deadlines and the class report."""
