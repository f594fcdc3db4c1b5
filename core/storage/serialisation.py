"""JSON records whose keys are independent of their Python field names."""

from typing import IO, Any, Self

from pydantic import BaseModel, ConfigDict, Field


def store_as(key: str) -> Any:
    """Return the annotation that gives a field of a `StoredRecord` its JSON key."""
    return Field(alias=key)


class StoredRecord(BaseModel):
    """Every field declares its key with `store_as`, so that renaming the field changes no file."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if undeclared := [name for name, field in cls.model_fields.items() if field.alias is None]:
            raise TypeError(f"{cls.__name__} has fields without store_as: {', '.join(undeclared)}")

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        return cls.model_validate_json(file.read())
