"""Who may talk to the daemon: its token, and the hosts and origins that it answers to."""

import hashlib
import hmac
import ipaddress
import re
import secrets
from collections.abc import Mapping

from msgspec import Struct

from reef_lsp.model.errors import ReefError

TOKEN_VARIABLE = "REEF_DAEMON_TOKEN"
_OPEN_VARIABLE = "REEF_ALLOW_UNAUTHENTICATED_REMOTE"
_ORIGINS_VARIABLE = "REEF_ALLOWED_ORIGINS"
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::([0-9]{1,5}))?")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Origin(Struct, frozen=True):
    scheme: str
    host: str
    port: int


class Access(Struct, frozen=True):
    host: str  # that the daemon binds
    token: str | None  # None: anyone may ask
    is_generated: bool = False
    origins: frozenset[Origin] = frozenset()

    def accepts_token(self, authorization: str) -> bool:
        if self.token is None:
            return True
        scheme, _, given = authorization.partition(" ")
        # Digests have one length, so not even the token's length shows in the time taken.
        same = hmac.compare_digest(_digest(given.strip()), _digest(self.token))
        return same and scheme.lower() == "bearer"

    def accepts_host(self, header: str) -> bool:
        """A name that is not ours is how a web page reaches a local server by DNS rebinding."""
        asked = parse_origin(f"http://{header}")
        if asked is None:
            return False
        if is_loopback(asked.host) or asked.host in {origin.host for origin in self.origins}:
            return True
        is_remote = not is_loopback(self.host)
        return is_remote and (asked.host == self.host.lower() or _address(asked.host) is not None)

    def accepts_origin(self, header: str, host_header: str) -> bool:
        origin, own = parse_origin(header), parse_origin(f"http://{host_header}")
        if origin is None or own is None:
            return False
        is_alias = (
            is_loopback(origin.host)
            and is_loopback(own.host)
            and (origin.scheme, origin.port) == (own.scheme, own.port)
        )
        return origin == own or is_alias or origin in self.origins


def access_for(host: str, environment: Mapping[str, str]) -> Access:
    origins = _allowed_origins(environment.get(_ORIGINS_VARIABLE, ""))
    if token := environment.get(TOKEN_VARIABLE, "").strip():
        if not (token.isascii() and token.isprintable()):
            raise ReefError(
                f"{TOKEN_VARIABLE} holds a character that cannot be sent in a header",
                "Use printable ASCII only.",
            )
        return Access(host, token, origins=origins)
    if is_loopback(host):
        return Access(host, secrets.token_hex(24), is_generated=True, origins=origins)
    if environment.get(_OPEN_VARIABLE) == "1":
        return Access(host, None, origins=origins)
    raise ReefError(
        f"`{host}` is not a loopback address, so other machines could reach the daemon",
        f"Set {TOKEN_VARIABLE} to a long secret, or {_OPEN_VARIABLE}=1 for a demo.",
    )


def is_loopback(host: str) -> bool:
    """Never asks a resolver: what a name stands for can change."""
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def parse_origin(text: str) -> Origin | None:
    scheme, _, authority = text.lower().partition("://")
    found = _AUTHORITY.fullmatch(authority)
    if not found or not re.fullmatch(r"[a-z][a-z0-9+.-]*", scheme):
        return None
    return Origin(scheme, found[1] or found[2], int(found[3] or _DEFAULT_PORTS.get(scheme, 0)))


def _allowed_origins(listed: str) -> frozenset[Origin]:
    origins = set()
    for text in listed.replace(",", " ").split():
        origin = parse_origin(text.removesuffix("/"))
        if origin is None:
            raise ReefError(
                f"{_ORIGINS_VARIABLE} holds `{text}`, which is not an origin",
                "List each in full, such as https://reef.example.com, with commas between.",
            )
        origins.add(origin)
    return frozenset(origins)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
