"""This site as a tool of LTI 1.3: launches, deep links, the roster service and grades.

A registered LMS is trusted for who is in its courses and in what role, and for the addresses of its services.
It reaches only the courses here that an instructor has connected to it.
"""
