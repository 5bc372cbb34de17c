"""Generated cases, in the format of the real ones. Each label follows from how its completion was built.

A generator takes a random source, a number of completions and their reasoning's typical length in characters.
"""
