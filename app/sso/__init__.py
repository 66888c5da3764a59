"""Signing in with what an OpenID provider or an LMS says of a visitor.

A provider is trusted for who its subjects are, and for nothing about the accounts here. So a name or an
email address that it gives never opens an account that has an owner: only that owner can join the two.
"""
