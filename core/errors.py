"""Errors that are reported to the user in one line."""

lazy from pydantic import ValidationError

MESSAGES_BY_ERROR_TYPE = {
    "missing": "it is missing; add it",
    "list_type": 'it must be a list; write ["one", "two"], or for a section, [[name]] above each entry',
    "too_short": "it is empty; list at least one",
    "string_too_short": "it is empty; fill it in",
    "string_type": "it must be text; put quotation marks around it",
    **dict.fromkeys(
        ["date_type", "date_from_datetime_parsing", "date_from_datetime_inexact"], "write the date as YYYY-MM-DD"
    ),
}


class UserError(Exception):
    """An error that the user can correct. The message is one line, and is shown without a traceback."""


def format_validation_error(error: ValidationError) -> str:
    """Join Pydantic's errors into one line, each with its location. List indices are 1-based."""
    messages = []
    for detail in error.errors():
        location = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in detail["loc"])
        message = MESSAGES_BY_ERROR_TYPE.get(detail["type"], detail["msg"].removeprefix("Value error, "))
        messages.append(f"{location}: {message}" if location else message)
    return "; ".join(messages)
