"""The most that a file may hold. Each limit is well above real use, and is checked before memory is spent."""

from dataclasses import dataclass

from sgg_core.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, amount: float, source: object, advice: str = "") -> None:
        if amount > self.most:
            raise InputError(
                f"{source} has {amount:,.0f} {self.unit}; the limit is {self.most:,}. {advice}".strip()
            )


OBJECTS = Limit(500, "objects in one image")
PAIRS = Limit(OBJECTS.most**2, "candidate pairs in one image")
TRIPLETS = Limit(20_000, "true triplets in one image")
OBJECT_CLASSES = Limit(5_000, "object classes")
PREDICATES = Limit(1_000, "predicates")
NAME_LENGTH = Limit(500, "characters in one name or id")
TABLE_ROWS = Limit(20_000_000, "rows in one table")
ARRAY_SIZE = Limit(1_000, "MB in an array that is read whole")
JSON_SIZE = Limit(2_000, "MB of JSON")
UPLOAD_SIZE = Limit(2_000, "MB")
UNPACKED_SIZE = Limit(8_000, "MB when unpacked")
ARCHIVE_FILES = Limit(200_000, "files")
