"""Reads YAML, and refuses a repeated key, of which PyYAML would keep only the last."""

from typing import Any

import yaml

_DEEPEST = 100


def load_yaml(content: bytes, *, as_text: bool = False) -> Any:
    """The content as plain dictionaries and lists. With `as_text`, 0123, 290.10 and `no` all stay text.

    Raises ValueError, naming the line, for malformed YAML or a repeated key.
    """
    try:
        _check_structure(content)
        return yaml.load(content, yaml.CBaseLoader if as_text else yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}" if error.problem_mark else "the file"
        raise ValueError(f"{where} is not sound YAML: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise ValueError(f"line {line} is not UTF-8 text. Save the file as UTF-8") from error


def _check_structure(content: bytes) -> None:
    """Refuse a repeated key, and nesting so deep that it would overflow the C parser's stack."""
    # For each open mapping, its keys and values so far, in turn. None stands for an open list.
    open_nodes: list[list[yaml.NodeEvent] | None] = []
    for event in yaml.parse(content, yaml.CBaseLoader):
        if isinstance(event, yaml.NodeEvent) and open_nodes and open_nodes[-1] is not None:
            open_nodes[-1].append(event)
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append([] if isinstance(event, yaml.MappingStartEvent) else None)
            if len(open_nodes) > _DEEPEST:
                raise ValueError(f"line {_line(event)} is nested too deeply. Check its brackets")
        elif isinstance(event, yaml.CollectionEndEvent):
            keys_and_values = open_nodes.pop() or []
            _check_keys(keys_and_values[::2])


def _check_keys(keys: list[yaml.NodeEvent]) -> None:
    seen = set()
    for key in keys:
        if isinstance(key, yaml.ScalarEvent):
            if key.value in seen:
                raise ValueError(f"line {_line(key)} repeats `{key.value}`. Give each key once")
            seen.add(key.value)


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1
