class SignInError(Exception):
    """Its message is for the visitor."""

    def __init__(self, message: str, status: int = 403) -> None:
        super().__init__(message)
        self.status = status
