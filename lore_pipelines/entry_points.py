"""Finds and loads what other packages add to Lore through entry points."""

from typing import TypeVar

from lore_pipelines.errors import ConfigError

T = TypeVar("T")


def list_plugins(group: str) -> list[str]:
    """Returns the names in a group of entry points, without importing their packages."""
    # Imported here, as it is slow and most commands need no plugin.
    from importlib.metadata import entry_points

    return sorted(entry_points(group=group).names)


def load_plugin(group: str, name: str, kind: type[T]) -> T | None:
    """Imports one plugin, or returns None if no package has it. Other plugins may be broken meanwhile."""
    from importlib.metadata import entry_points

    found = list(entry_points(group=group, name=name))
    if not found:
        return None
    packages = " and ".join(sorted(each.dist.name for each in found if each.dist))
    if len(found) > 1:
        raise ConfigError(f'The packages {packages} each add "{name}" to {group}', "Keep only one of them.")
    broken = f'The plugin "{name}" ({group}, from the package {packages}) is broken'
    advice = f"Repair or upgrade {packages}."
    try:
        plugin = found[0].load()
    except (Exception, SystemExit) as error:
        raise ConfigError(f"{broken}: {type(error).__name__}: {error}", advice) from error
    if not isinstance(plugin, kind):
        raise ConfigError(f"{broken}: {found[0].value} is not a {kind.__name__}", advice)
    return plugin


def find_release(group: str, name: str) -> str | None:
    """Returns the name and version of the package that has a plugin, without importing it."""
    from importlib.metadata import entry_points

    packages = (each.dist for each in entry_points(group=group, name=name))
    return ", ".join(sorted(f"{each.name} {each.version}" for each in packages if each)) or None
