"""A whole configuration: which model each league uses, and everything around the models."""

import difflib
import hashlib
import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Final

import msgspec
from msgspec import Meta

from stream.events.errors import ConfigError
from stream.events.mapping import FeedMapping
from stream.models.alert_rules import AlertRules
from stream.models.section import Positive, Section
from stream.models.spec import ModelSpec
from stream.models.webhooks import Webhook

VERSION: Final = 1
DEFAULT_PRESET: Final = "generic"
MAX_FILE_BYTES: Final = 4_000_000
PRESETS: Final = Path(__file__).parent / "presets"


class Config(Section, frozen=True, kw_only=True):
    version: int
    model: ModelSpec
    """For every league that `leagues` does not name."""
    leagues: dict[str, ModelSpec] = {}  # noqa: RUF012 (msgspec copies the default)
    journal_size: Annotated[int, Meta(ge=1)] = 1_000_000
    """How many of a league's latest results can still be changed."""
    future_days: Positive = 30.0
    """How far ahead of its record's timestamp a match in play or finished may be dated."""
    fixture_days: Positive = 90.0
    """How long after its time a fixture waits for a result."""
    alerts: AlertRules = AlertRules()
    mapping: FeedMapping | None = None
    webhooks: tuple[Webhook, ...] = ()

    def __post_init__(self) -> None:
        if len({webhook.name for webhook in self.webhooks}) < len(self.webhooks):
            raise ValueError("two of `webhooks` have the same `name`")

    def model_for(self, league: str) -> ModelSpec:
        return self.leagues.get(league, self.model)

    @property
    def context_fields(self) -> frozenset[str]:
        """The extra fields of an event that some model reads."""
        return frozenset(field for model in (self.model, *self.leagues.values()) for field in model.fields)

    @property
    def fingerprint(self) -> str:
        """Differs between configurations that could give different outputs."""
        return fingerprint(msgspec.structs.replace(self, webhooks=()))


def fingerprint(section: Section) -> str:
    """Keys at their defaults do not count, so a release that adds a key changes no fingerprint."""
    return hashlib.sha256(msgspec.json.encode(_chosen(section), order="sorted")).hexdigest()[:16]


def _chosen(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        defaults = dict(zip(value.__struct_fields__[::-1], value.__struct_defaults__[::-1], strict=False))
        chosen = {
            key: _chosen(setting)
            for key, setting in msgspec.structs.asdict(value).items()
            if key not in defaults or setting != defaults[key]
        }
        return [value.__struct_config__.tag, chosen]
    if isinstance(value, dict):
        return {key: _chosen(item) for key, item in value.items()}
    return [_chosen(item) for item in value] if isinstance(value, tuple) else value


def dumps(config: Config) -> bytes:
    """JSON for `loads`, with every preset spelled out and without the webhooks."""
    return msgspec.json.encode(msgspec.structs.replace(config, webhooks=()))


def loads(stored: bytes) -> Config:
    return from_dict(msgspec.json.decode(stored))


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load(preset: str | None = None, path: str | PathLike[str] | None = None) -> Config:
    """The configuration in the file at `path`, or a preset's; `preset` serves a file that names no model."""
    if path is None:
        return from_dict({"preset": preset or DEFAULT_PRESET})
    try:
        return from_dict(_with_preset(_read(Path(path)), preset))
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def choose(preset: str | None, given: str | PathLike[str] | Mapping[str, Any] | Config | None) -> Config:
    """`load`, also for a configuration that is already in memory."""
    if isinstance(given, Config):
        given = msgspec.json.decode(msgspec.json.encode(given))
    if isinstance(given, Mapping):
        return from_dict(_with_preset(dict(given), preset))
    return load(preset, given)


def _with_preset(settings: dict[str, Any], preset: str | None) -> dict[str, Any]:
    if preset is None:
        return settings
    if "preset" in settings or {"preset", "type"} & _table(settings.get("model", {}), "model").keys():
        raise ConfigError(f"it names its own model, so the preset {preset!r} cannot be used with it")
    return {**settings, "preset": preset}


def from_dict(settings: dict[str, Any]) -> Config:
    """A configuration from the tables of a TOML file, or from `msgspec.to_builtins` of another."""
    settings = {"version": VERSION, **settings}
    if isinstance(settings["version"], int) and settings["version"] > VERSION:
        raise ConfigError(f"`version` is {settings['version']}, which needs a newer skillstream")
    model = _table(settings.get("model", {}), "model")
    if "preset" in settings:
        model = {"preset": settings.pop("preset"), **model}
    default = _resolve(model, None)
    leagues = {
        league: _convert(
            _resolve(_table(entry, f"leagues.{league}"), default), ModelSpec, f"leagues.{league}"
        )
        for league, entry in _leagues(settings).items()
    }
    config: Config = _convert({**settings, "model": default, "leagues": {}}, Config, "")
    return msgspec.structs.replace(config, leagues=leagues)


def _leagues(settings: dict[str, Any]) -> dict[str, Any]:
    leagues = settings.get("leagues", {})
    if not isinstance(leagues, dict):
        raise ConfigError("`leagues` must be a table, from each league to its preset or model")
    return leagues


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise ConfigError(f"the file is larger than {MAX_FILE_BYTES:,} bytes")
        return tomllib.loads(text)
    except OSError as error:
        raise ConfigError(error.strerror) from None
    except UnicodeDecodeError:
        raise ConfigError("a TOML file must be saved as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"not valid TOML: {error}") from None


def _table(model: object, key: str) -> dict[str, Any]:
    if isinstance(model, str):
        return {"preset": model}
    if not isinstance(model, dict):
        raise ConfigError(f"`{key}` must be a preset's name or a table")
    return model


def _resolve(model: dict[str, Any], inherited: dict[str, Any] | None) -> dict[str, Any]:
    """A model with a `type` is whole. Any other lays its keys over a preset, or over what it inherits."""
    if "preset" in model:
        return _preset(model["preset"]) | {key: value for key, value in model.items() if key != "preset"}
    return model if "type" in model else (inherited or _preset(DEFAULT_PRESET)) | model


def _preset(name: object) -> dict[str, Any]:
    known = preset_names()
    spelled = str(name).strip().lower().replace("_", "-")
    if spelled not in known:
        raise ConfigError(f"unknown `preset` {name!r}; the presets are {', '.join(known)}")
    model: dict[str, Any] = _read(PRESETS / f"{spelled}.toml")["model"]
    return model


def _convert(table: dict[str, Any], kind: Any, key: str) -> Any:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at ")
        key = (key + path.strip("`").removeprefix("$")).lstrip(".")
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
            problem = f"unknown key `{unknown[1]}`{_suggestion(unknown[1])}"
        problem = problem.replace("Object missing required field", "missing key")
        problem = problem.replace("Invalid enum value", "unknown value").replace("`object`", "a table")
        raise ConfigError(f"{key}: {problem}" if key else problem) from None


def _suggestion(unknown: str) -> str:
    sections, keys = [Section], {"preset", "type"}
    while sections:
        section = sections.pop()
        keys.update(section.__struct_fields__)
        sections += section.__subclasses__()
    close = difflib.get_close_matches(unknown.lower(), keys, n=1, cutoff=0.75)
    return f" (did you mean `{close[0]}`?)" if close and close[0] != unknown else ""
