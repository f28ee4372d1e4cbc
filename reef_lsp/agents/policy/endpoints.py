"""Which addresses a worker may be pointed at."""

import ipaddress
from urllib.parse import urlsplit

from reef_lsp.model.errors import ReefError


def require_sound(url: str, key: str, *, has_secret: bool) -> None:
    """`key` names the setting. The address is not repeated, as it may hold a password."""
    try:
        parts = urlsplit(url)
        is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url or not url.isprintable() or " " in url:
        raise ReefError(f"`{key}` is not a web address", "Write it as https://HOST/PATH.")
    if parts.username or parts.password:
        raise ReefError(
            f"`{key}` holds a user name or a password",
            "Put the key in a variable, and name that in `api-key-env`.",
        )
    if has_secret and parts.scheme == "http" and not is_loopback(url):
        raise ReefError(
            f"`{key}` would send a key to {parts.hostname} unencrypted",
            'Use https, or set `api-key-env = ""` if the server wants no key.',
        )


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
