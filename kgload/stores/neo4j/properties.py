"""A `GraphInfo` as the properties of an `LfcGraph` node, which cannot be nested."""

from typing import Any

import msgspec

from kgload.stores.info import GraphInfo

JSON_PROPERTIES = "source_rules", "user_rules"


def encode_info(info: GraphInfo) -> dict[str, Any]:
    properties: dict[str, Any] = msgspec.to_builtins(info)
    del properties["checksums"]
    for key in JSON_PROPERTIES:
        properties[key] = msgspec.json.encode(properties[key]).decode()
    return properties


def decode_info(properties: dict[str, Any]) -> GraphInfo:
    nested = {key: msgspec.json.decode(properties.get(key, "[]")) for key in JSON_PROPERTIES}
    return GraphInfo.stored(properties | nested)
