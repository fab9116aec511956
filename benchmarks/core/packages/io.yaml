# MPI and the I/O libraries. The keys are those of Entry in ../entries.py.
