"""Scripts that run inside EasyBuild's and Spack's own Python, and so import nothing of ours.

Each is given a JSON request and writes a JSON answer. They must stay valid in Python 3.6.
"""
