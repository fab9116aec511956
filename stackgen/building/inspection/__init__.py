"""The inspection of an installation as a user would meet it, with only its module loaded.

Each check is a function from an `InspectionSubject` to its findings, in a module of its own.
"""
