"""Problems that are uploaded as zips. Their Python is never imported here: a worker verifies it."""
