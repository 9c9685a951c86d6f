"""The types of the keywords. The wheel has a stub of this with every option, from scripts/keywords_stub.py."""

from typing import TypedDict


class Keywords(TypedDict, total=False):
    progress: bool | None
