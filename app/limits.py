"""What the operator allows each user and each address."""

from pydantic import BaseModel, Field


class Limits(BaseModel, frozen=True):
    queued_per_user: int = Field(20, ge=1, le=100_000)
    submissions_per_minute: int = Field(30, ge=1, le=100_000)
    queued_per_service: int = Field(10_000, ge=1000, le=100_000)
    batch_days: int = Field(7, ge=1, le=3650)
    streams_per_user: int = Field(100, ge=1, le=100_000)

    # These hold for any 15 minutes.
    wrong_passwords_per_name_and_address: int = Field(10, ge=1, le=100_000)
    wrong_passwords_per_name: int = Field(100, ge=1, le=100_000)
    wrong_passwords_per_address: int = Field(300, ge=1, le=100_000)
    sign_ups_per_address: int = Field(500, ge=1, le=100_000)
