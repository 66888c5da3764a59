"""The pages and the REST API of courses."""
