"""What people use: the command line, the REST API and the pages."""
