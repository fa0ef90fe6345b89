"""The most that a file may hold. Each limit is well above real use, and is checked before memory is spent."""

from dataclasses import dataclass

from sgg_core.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    advice: str = ""

    def check(self, amount: float, source: object, advice: str = "") -> None:
        if amount > self.most:
            raise InputError(
                f"{source} has {amount:,.0f} {self.unit}; the limit is {self.most:,}. {advice or self.advice}".strip()
            )


OBJECTS = Limit(500, "objects in one image", "Keep fewer of them.")
PAIRS = Limit(OBJECTS.most**2, "candidate pairs in one image", "Keep the most confident ones.")
TRIPLETS = Limit(20_000, "triplets in one image", "Keep fewer of them.")
# A one-stage model gives each triplet two boxes of its own.
PREDICTED_OBJECTS = Limit(2 * TRIPLETS.most, "predicted boxes in one image", "Keep the most confident ones.")
RESPONSE_ENTRIES = Limit(2_000, "objects or relationships in one response")  # the rest is not read
ALIASES = Limit(100_000, "aliases", "Keep those of the commonest names.")
MASKS = Limit(2_000, "masks in one image", "Keep the most confident ones.")
MASK_PIXELS = Limit(50_000_000, "pixels in one mask", "Use smaller images.")
MASK_FILE = Limit(2_000, "MB of masks when unpacked", "Keep fewer masks, or use smaller images.")
MASK_STORAGE = Limit(8_000, "MB of masks' edges", "Keep fewer masks, and threshold them to remove noise.")
OBJECT_CLASSES = Limit(100_000, "object classes", "Keep the commonest ones.")  # VG1800 has 70,098
PREDICATES = Limit(2_000, "predicates", "Keep the commonest ones.")  # and 1,807
NAME_LENGTH = Limit(500, "characters in one name or id", "Shorten it.")
TABLE_ROWS = Limit(20_000_000, "rows in one table", "Divide it into smaller files.")
ARRAY_SIZE = Limit(1_000, "MB in an array that is read whole", "Divide it into smaller files.")
JSON_SIZE = Limit(2_000, "MB of text", "Divide it or, if it is a triplet list, save it as JSON Lines.")
UPLOAD_SIZE = Limit(2_000, "MB", "Give the path of the files instead.")
UNPACKED_SIZE = Limit(8_000, "MB when unpacked", "Unpack it, and give the path of the folder.")
ARCHIVE_FILES = Limit(200_000, "files", UNPACKED_SIZE.advice)
