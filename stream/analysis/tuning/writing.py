"""A configuration as TOML that a person would write: no key at its default, and kernels last."""

from typing import Any

import msgspec
import tomli_w

from stream.models.config import Config


def to_toml(config: Config) -> str:
    return tomli_w.dumps(_stated(config))


def _stated(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        tag, table = value.__struct_config__.tag, {}
        if tag is not None:
            table[value.__struct_config__.tag_field] = tag
        for field in sorted(msgspec.structs.fields(value), key=lambda field: field.name == "kernels"):
            default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
            if (setting := getattr(value, field.name)) != default:
                table[field.encode_name] = _stated(setting)
        return table
    if isinstance(value, dict):
        return {key: _stated(item) for key, item in value.items()}
    return [_stated(item) for item in value] if isinstance(value, tuple | list) else value
