"""All that the user has said in one search, as a value that can be saved."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any, Self

from desktop_cbir.errors import InputError
from desktop_cbir.records import Filter


@dataclass(frozen=True)
class Query:
    """All whole numbers but `cut` are photo ids.

    `pictures` are JPEGs of crops and outside pictures, so that they outlive a change of
    descriptor. `cut` is the number of results above the line that the user dragged. Photos with
    ids above `seen_up_to` are new since the search was saved.
    """

    examples: tuple[int, ...] = ()
    pictures: tuple[bytes, ...] = ()
    text: str = ""
    tag: str = ""
    relevant: frozenset[int] = frozenset()
    irrelevant: frozenset[int] = frozenset()
    method: str = "plfsvm"
    where: Filter | None = None
    cut: int | None = None
    seen_up_to: int = 0

    def marked(self, relevant: Iterable[int] = (), irrelevant: Iterable[int] = ()) -> Self:
        """Return the query with more marks. A later mark replaces an earlier one."""
        liked, disliked = frozenset(relevant), frozenset(irrelevant)
        return replace(
            self,
            relevant=self.relevant - disliked | liked,
            irrelevant=self.irrelevant - liked | disliked,
        )

    def to_json(self) -> dict[str, Any]:
        """Return an object that `json.dumps` takes."""
        return {
            "examples": [int(photo) for photo in self.examples],
            "pictures": [b64encode(jpeg).decode() for jpeg in self.pictures],
            "text": self.text,
            "tag": self.tag,
            "relevant": sorted(map(int, self.relevant)),
            "irrelevant": sorted(map(int, self.irrelevant)),
            "method": self.method,
            "where": self.where and _filter_to_json(self.where),
            "cut": None if self.cut is None else int(self.cut),
            "seen_up_to": int(self.seen_up_to),
        }

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        """Return the query that `to_json` wrote."""
        try:
            return cls(
                examples=tuple(content["examples"]),
                pictures=tuple(map(b64decode, content["pictures"])),
                text=content["text"],
                tag=content["tag"],
                relevant=frozenset(content["relevant"]),
                irrelevant=frozenset(content["irrelevant"]),
                method=content["method"],
                where=content["where"] and _filter_from_json(content["where"]),
                cut=content["cut"],
                seen_up_to=content["seen_up_to"],
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError("The saved search is damaged and cannot be opened.") from error


def _filter_to_json(where: Filter) -> dict[str, Any]:
    return {
        name: value.isoformat()[:10] if isinstance(value, date) else value
        for name, value in asdict(where).items()
    }


def _filter_from_json(content: Mapping[str, Any]) -> Filter:
    fields = dict(content)
    for name in "since", "until":
        fields[name] = fields[name] and date.fromisoformat(fields[name])
    if not isinstance(fields["tags"], str):
        fields["tags"] = tuple(fields["tags"])
    return Filter(**fields)
