"""The operator's settings for signing in."""

from typing import Annotated

from pydantic import BaseModel, Field, ValidationInfo, field_validator
from pydantic_settings import NoDecode

from app.sso.fields import SecureUrl


class SignInSettings(BaseModel, frozen=True):
    oidc_issuer: SecureUrl | None = None
    oidc_client_id: str | None = Field(None, validate_default=True)
    oidc_client_secret: str | None = Field(None, validate_default=True, repr=False)
    oidc_name: str = "your university account"
    oidc_domains: Annotated[tuple[str, ...], NoDecode] = ()
    passwords: bool = True

    @field_validator("oidc_client_id", "oidc_client_secret")
    @classmethod
    def _goes_with_the_issuer(cls, value: str | None, others: ValidationInfo) -> str | None:
        # A refused issuer is not among the others, and has a message of its own.
        if "oidc_issuer" in others.data and (value is None) != (others.data["oidc_issuer"] is None):
            raise ValueError("set this and KERNELGRADE_OIDC_ISSUER together")
        return value

    @field_validator("oidc_domains", mode="before")
    @classmethod
    def _split_domains(cls, value: object) -> object:
        return value.lower().replace(",", " ").replace("@", " ").split() if isinstance(value, str) else value

    @field_validator("passwords")
    @classmethod
    def _leaves_a_way_in(cls, value: bool, others: ValidationInfo) -> bool:
        if not value and others.data.get("oidc_issuer", "") is None:
            raise ValueError("without KERNELGRADE_OIDC_ISSUER, an admin could not sign in")
        return value
