# Linear algebra and solvers. The keys are those of Entry in ../entries.py.
