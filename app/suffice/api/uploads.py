"""The multipart fields that carry results."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import Depends, File, Form, UploadFile
from pydantic import WithJsonSchema
from starlette.datastructures import UploadFile as FormFile

from suffice.api.routing import MAX_JSON_BYTES
from suffice.attempts import Attempts
from suffice.errors import InputError, LimitError
from suffice.models.base import Options
from suffice.models.reading import ReadOptions
from suffice.models.stored import MAX_NAME_LENGTH
from suffice.readers import Upload, read_attempts

# curl sends `-F config=@file` as a file and `-F config=...` as text, and both should work.
TextOrFile = Annotated[UploadFile | str | None, WithJsonSchema({"type": "string"})]


def as_upload(part: FormFile | str, field: str) -> Upload:
    """A form's part as the readers take it."""
    if isinstance(part, str):
        return Upload(field, part.encode())
    return Upload(part.filename or field, part.file)


def parse_field[Parsed: Options](
    model: type[Parsed], part: FormFile | str | None, field: str
) -> Parsed:
    """A form's JSON field as options."""
    if isinstance(part, FormFile):
        if (part.size or 0) > MAX_JSON_BYTES:
            raise LimitError(f"{field}: it is past the limit of {MAX_JSON_BYTES:,} bytes.")
        part = part.file.read().decode("utf-8-sig", errors="replace")
    try:
        return model.parse(part or None)
    except InputError as error:
        raise InputError(f"{field}: {error}") from None


@dataclass
class ResultsUpload:
    file: Annotated[
        list[UploadFile],
        File(description="Result files or archives. A file's name may carry a relative path."),
    ]
    tasks: Annotated[
        TextOrFile, File(description="A file that lists the benchmark's tasks and groups.")
    ] = None
    name: Annotated[
        str | None,
        Form(max_length=MAX_NAME_LENGTH, description="The dataset's name; by default, the file's."),
    ] = None
    read: Annotated[
        TextOrFile,
        Form(description=f"A JSON object of {', '.join(ReadOptions.model_fields)}."),
    ] = None

    @property
    def dataset_name(self) -> str:
        path = PurePosixPath(self.file[0].filename or "")
        stem = path.stem if len(self.file) == 1 else "".join(path.parent.parts[:1]) or path.stem
        return self.name or stem[:MAX_NAME_LENGTH] or "results"

    def attempts(self, base: Attempts | None = None) -> Attempts:
        return read_attempts(
            [as_upload(part, "file") for part in self.file],
            tasks=as_upload(self.tasks, "tasks") if self.tasks else None,
            options=parse_field(ReadOptions, self.read, "read"),
            base=base,
        )


Results = Annotated[ResultsUpload, Depends()]
