"""The formats, one module each, as `registry` lists them.

A module's `read(source, request)` returns a `Part`, or a `Table` whose layout is yet to be found.
One that can hold incidents also has `annotations(path, request)`.
"""
