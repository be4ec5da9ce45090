"""Changes the size of a list's page, and keeps the object with which the page begins."""

import httpx2

PAGE_SIZE = 100
_FACTOR = 5
_CURSORS = ("after", "before", "cursor", "id_after", "id_before")


def read_size(url: httpx2.URL) -> int:
    size = url.params.get("per_page", "")
    return int(size) if size.isdecimal() else 0


def is_first_page(url: httpx2.URL) -> bool:
    return not (_count_skipped(url) or any(name in url.params for name in _CURSORS))


def shrink_page(url: httpx2.URL, *, can_renumber: bool) -> httpx2.URL:
    """Without `can_renumber`, a later page that is named by its number stays as it is."""
    size = read_size(url)
    if size <= 1 or (_count_skipped(url) and not can_renumber):
        return url
    return _resize(url, 1 if size % _FACTOR else size // _FACTOR)


def enlarge_page(url: httpx2.URL) -> httpx2.URL:
    size = min(read_size(url) * _FACTOR, PAGE_SIZE)
    return url if not size or _count_skipped(url) % size else _resize(url, size)


def _count_skipped(url: httpx2.URL) -> int:
    """Returns how many objects the page's number skips. Beside a cursor, the number has no effect."""
    number = url.params.get("page", "")
    is_numbered = number.isdecimal() and not any(name in url.params for name in _CURSORS)
    return (int(number) - 1) * read_size(url) if is_numbered else 0


def _resize(url: httpx2.URL, size: int) -> httpx2.URL:
    skipped = _count_skipped(url)
    return url.copy_merge_params({"per_page": size} | ({"page": skipped // size + 1} if skipped else {}))
