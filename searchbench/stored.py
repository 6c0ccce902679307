"""The base of pydantic models that stored runs hash or compare."""

from typing import Any, ClassVar

from pydantic import BaseModel


class Stored(BaseModel):
    """A model that can gain fields without changing the digests of stored runs."""

    original_fields: ClassVar[tuple[str, ...]]
    """The fields of version 1, in the order in which they were hashed. This list never changes."""

    def stable_dump(self) -> dict[str, Any]:
        """Return the original fields, and each later field that differs from its default.

        The default of a later field must therefore mean what happened before the field existed.
        """
        later = [
            name
            for name, field in type(self).model_fields.items()
            if name not in self.original_fields
            and getattr(self, name) != field.get_default(call_default_factory=True)
        ]
        return {name: _plain(getattr(self, name)) for name in (*self.original_fields, *sorted(later))}


def _plain(value: Any) -> Any:
    if isinstance(value, Stored):
        return value.stable_dump()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
