# Python's packages, applications and what they need. The keys are those of Entry in ../entries.py.
