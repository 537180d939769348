"""An API key, kept out of everything but the request's header."""

import os
import re

from turnwright.errors import InputError

HIDDEN = "[API key]"
SHORTEST_SECRET = 12  # shorter keys are placeholders such as "EMPTY", which a reply may use as a word


class ApiKey:
    def __init__(self, variable: str | None) -> None:
        self._variable = variable
        self._value = os.environ.get(variable, "").strip() if variable else ""
        if not (self._value.isascii() and self._value.isprintable()):
            raise InputError(f"The key in ${variable} holds characters that can't go in an HTTP header.")
        spellings = "|".join(map(re.escape, {self._value, self._value.replace("/", "\\/")}))
        self._echo = re.compile(spellings if len(self._value) >= SHORTEST_SECRET else rf"(?<!\w)(?:{spellings})(?!\w)")

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._value}"} if self._value else {}

    def hide_in_error(self, text: str) -> str:
        return self._echo.sub(HIDDEN, text) if self._value else text

    def hide_in_reply(self, text: str) -> str:
        return self._echo.sub(HIDDEN, text) if len(self._value) >= SHORTEST_SECRET else text

    def advice(self) -> str:
        if self._variable is None:
            return "No key was sent: name its variable with `user_api_key_env`, or for a judge `judge.api_key_env`."
        return f"Check the key in ${self._variable}." if self._value else f"Put the key in ${self._variable}."
