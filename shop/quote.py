"""What a pattern takes to sew, and what it costs."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from ..embroidery.machine.hoops import describe_size
from ..embroidery.machine.pattern import Block, Pattern
from ..preview.drawing import covered_area
from ..support.errors import SheenError

DRAFT = "The machine files are a draft until they have been test-sewn."
HELP = {
    "price_per_1000": "The price of 1,000 stitches.",
    "setup_fee": "Charged once for the order.",
    "quantity": "How many pieces are ordered.",
    "currency": "The sign or code shown with prices.",
    "stitches_per_minute": "The machine's speed.",
    "trim_seconds": "The time of one trim.",
    "change_seconds": "The time of one colour change.",
    "thread_m_per_1000": "Metres of top thread for 1,000 stitches.",
}


@dataclass(frozen=True)
class QuoteConfig:
    price_per_1000: float = 1.0
    setup_fee: float = 0.0
    quantity: int = 1
    currency: str = "$"
    stitches_per_minute: int = 700
    trim_seconds: float = 5.0
    change_seconds: float = 15.0
    thread_m_per_1000: float = 5.0

    def __post_init__(self) -> None:
        for name in HELP.keys() - {"currency"}:
            least = int(name in ("quantity", "stitches_per_minute"))
            if not least <= getattr(self, name) <= 1e9:
                raise SheenError(f"{name} is {getattr(self, name)}. Give a number from {least}.")

    def minutes(self, pattern: Pattern) -> float:
        stops = pattern.trims * self.trim_seconds + (len(pattern.blocks) - 1) * self.change_seconds
        return pattern.stitches / self.stitches_per_minute + stops / 60

    def metres(self, block: Block) -> float:
        return round(block.stitches / 1000 * self.thread_m_per_1000, 1)

    def unit_price(self, pattern: Pattern) -> float:
        return _in_cents(pattern.stitches * Decimal(str(self.price_per_1000)) / 1000)

    def total(self, pattern: Pattern) -> float:
        return round(self.unit_price(pattern) * self.quantity + self.setup_fee, 2)

    def money(self, amount: float) -> str:
        return f"{self.currency}{' ' * self.currency[-1:].isalpha()}{amount:,.2f}"


def _in_cents(amount: Decimal) -> float:
    return float(amount.quantize(Decimal("0.01"), ROUND_HALF_UP))


def summarise(pattern: Pattern, config: QuoteConfig = QuoteConfig()) -> dict[str, Any]:
    (width, height), covered = pattern.size, covered_area(pattern)
    return {
        "size": describe_size(width, height),
        "width_mm": width,
        "height_mm": height,
        "hoop": pattern.hoop,
        "stitches": pattern.stitches,
        "trims": pattern.trims,
        "minutes": round(config.minutes(pattern), 1),
        "stitches_per_cm2": round(100 * pattern.stitches / max(covered, 1)),
        "patch_size_in": round((width + height) / 2 / 25.4, 2),
        "coverage": round(min(1, covered / max(width * height, 1)), 2),
        "threads": [
            {**block.thread.describe(), "stitches": block.stitches, "metres": config.metres(block)}
            for block in pattern.blocks
        ],
    }
