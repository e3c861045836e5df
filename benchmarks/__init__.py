"""Side-by-side timings. docs/performance.md has the figures and the method."""
