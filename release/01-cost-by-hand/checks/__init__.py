"""The engine behind public_tests.py. It knows nothing of regression, and holds no solution.

compare     when two results count as the same
result      what a check found, what that is worth, and how it is printed
catalogue   the exercises of the assignment in this folder
functions   an exercise that asks for a function
calls       one call of that function
general     the mistakes that any function can make
errors      what Python's errors mean
repair      finds an unforeseen slip, by mending it in a copy of the function
search      tries changes, in a process of its own
edits       the small changes that are tried
values      an exercise that asks for values, or for a figure
models      an exercise that asks for a model, which the check trains and tries
figures     what a figure holds
cells       what went wrong in the notebook's cells before the check ran
versions    makes older libraries refuse what the marking's libraries refuse
"""
