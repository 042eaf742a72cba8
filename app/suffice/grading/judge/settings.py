"""The judge's endpoint and limits. They come from the operator's environment, never a request."""

from typing import Any, Self

from pydantic import Field, HttpUrl, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from suffice.errors import InputError

PREFIX = "SUFFICE_JUDGE_"


class JudgeSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, hide_input_in_errors=True, allow_inf_nan=False
    )

    url: HttpUrl
    """The API's base, to which /chat/completions is added. There is no default."""
    model: str
    api_key: SecretStr = SecretStr("")
    request: dict[str, Any] = Field(default_factory=dict)
    """Fields to add to each request. A null removes one."""
    concurrency: int = Field(4, ge=1, le=256)
    timeout_s: float = Field(120, gt=0)
    retries: int = Field(4, ge=0, le=20)
    backoff_s: float = Field(1, ge=0)
    max_tokens: int = Field(5_000_000, ge=0)
    """The spending cap of one job, in input and output tokens."""
    max_cost: float | None = Field(None, ge=0)
    input_price: float | None = Field(None, ge=0)
    """For a million tokens."""
    output_price: float | None = Field(None, ge=0)
    send_sensitive: bool = False

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr) -> SecretStr:
        text = key.get_secret_value().strip()
        if not (text.isascii() and text.isprintable()):
            raise ValueError("the key has a character that can't be sent in a header")
        return SecretStr(text)

    @field_validator("request")
    @classmethod
    def _has_whole_limits(cls, request: dict[str, Any]) -> dict[str, Any]:
        for name in ("max_tokens", "max_completion_tokens"):
            if not isinstance(request.get(name), int | None):
                raise ValueError(f"{name} must be a whole number, or null")
        return request

    @model_validator(mode="after")
    def _cap_has_prices(self) -> Self:
        if self.max_cost is not None and self.cost(0, 0) is None:
            raise ValueError(f"{PREFIX}MAX_COST needs {PREFIX}INPUT_PRICE and {PREFIX}OUTPUT_PRICE")
        return self

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except SettingsError:
            raise InputError(f"{PREFIX}REQUEST must be a JSON object.") from None
        except ValidationError as error:
            problems = error.errors()
        if any(problem["type"] == "missing" for problem in problems):
            raise InputError(
                f"The rules have a judge's rubric, but no judge is set. Set {PREFIX}URL and "
                f'{PREFIX}MODEL where Suffice runs, or remove "judge" from the rules.'
            )
        place, message = problems[0]["loc"], problems[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"{PREFIX}{str(place[0]).upper()}: {message}." if place else f"{message}.")
