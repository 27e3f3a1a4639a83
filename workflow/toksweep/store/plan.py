"""The records that say which jobs come next."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Plan:
    """plan.json"""

    variants: list[str]
    baselines: list[str]
    notes: list[str]
    dropped: dict[str, str] = field(default_factory=dict)  # by --quick: each variant, and why


@dataclass(frozen=True)
class Dropped:
    """dropped.json: the families that --quick leaves out, and why."""

    families: dict[str, str]


@dataclass(frozen=True)
class Contenders:
    """contenders.json"""

    families: list[str]


@dataclass(frozen=True)
class Finalists:
    """finalists.json"""

    variants: list[str]
