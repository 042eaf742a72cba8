"""The service's settings. Each is read from the environment as SUFFICE_<NAME>."""

import ipaddress
import os
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from suffice.errors import InputError
from suffice.limits import MAX_UPLOAD_BYTES

PREFIX = "SUFFICE_"


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _default_data_dir() -> Path:
    if os.geteuid() == 0:
        return Path("/var/lib/suffice")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "suffice"


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    """docs/operations.md describes each one."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, str_strip_whitespace=True, frozen=True
    )

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    database_url: SecretStr | None = None
    data_dir: Path = Field(default_factory=_default_data_dir)
    api_key: SecretStr | None = None
    cors_origins: Annotated[list[str], NoDecode] = []
    worker_threads: int = Field(default_factory=lambda: min(_usable_cores(), 16), ge=1, le=256)
    max_upload_bytes: int = Field(MAX_UPLOAD_BYTES, ge=1)
    max_queued: int = Field(100, ge=1)
    log_format: Literal["auto", "json", "text"] = "auto"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    trace_retention_days: float | None = Field(None, gt=0, le=36_500)

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, origins: object) -> object:
        if isinstance(origins, str):
            return [origin.rstrip("/") for origin in origins.replace(",", " ").split()]
        return origins

    @field_validator("log_format", "log_level", mode="before")
    @classmethod
    def _any_case(cls, choice: str) -> str:
        return choice.lower()

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """The environment, overridden by the flags that were given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            faults = (f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
            raise InputError("; ".join(faults)) from None
