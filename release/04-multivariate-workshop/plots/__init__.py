"""The course's pictures: a shared style, a slider, and one module for each assignment."""
