class CourseError(Exception):
    """Its message is for the person who asked."""
