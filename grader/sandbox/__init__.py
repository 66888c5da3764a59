"""Confined single-use processes.

judge        trusted    `client` asks for a process and reads what it says
fork server  trusted    `server` has imported torch and Triton, and holds no secret
keeper       trusted    `keeper` watches one job's limits, then kills all that is left of it
job          untrusted  `confine` locks it in before it reads its first request
"""
