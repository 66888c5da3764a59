"""What the operator allows each user."""

from pydantic import BaseModel, Field


class Limits(BaseModel, frozen=True):
    queued_per_user: int = Field(20, ge=1, le=100_000)
    submissions_per_minute: int = Field(30, ge=1, le=100_000)
