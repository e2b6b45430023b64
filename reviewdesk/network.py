"""Which proxy and which certificates a client uses. Every client asks here, and ignores the environment."""

import ipaddress
import os
import re
import socket
import ssl
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit
from urllib.request import getproxies, proxy_bypass

from reviewdesk.config import env
from reviewdesk.errors import Unavailable

CERTIFICATE_ADVICE = "For a private authority, set SSL_CERT_FILE to its certificate."
PROXY_ADVICE = "Check https_proxy, http_proxy and all_proxy, or add the host to no_proxy."

_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
# With socks5h the proxy looks the name up, which this machine often cannot.
_PROXY_SCHEMES = {"http": "http", "https": "https"} | dict.fromkeys(("socks", "socks5", "socks5h"), "socks5h")


class NetworkSettings(NamedTuple):
    proxy: str | None  # An http, https or socks5h address. It may hold a password.
    tls: ssl.SSLContext


def network_settings(url: str) -> NetworkSettings:
    """Raises `Unavailable` if a variable that matters for this address cannot be used."""
    address = urlsplit(url)
    proxy = _proxy(address)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Loading certificates is slow, and plain HTTP has no use for them.
    if address.scheme == "https" or (proxy or "").startswith("https:"):
        _load_certificates(tls)
    return NetworkSettings(proxy, tls)


def authority_file() -> str | None:
    """The file of certificates that the user has named, for a program that takes only one."""
    paths = (os.path.expanduser(env(variable)) for variable in (*_CERTIFICATE_VARIABLES, "GIT_SSL_CAINFO"))
    return next(filter(os.path.isfile, paths), None)


def _proxy(address: SplitResult) -> str | None:
    host = (address.hostname or "").rstrip(".")
    if _is_loopback(host):
        return None
    proxies = getproxies()
    kind = address.scheme if proxies.get(address.scheme) else "all"
    port = address.port or (443 if address.scheme == "https" else 80)
    if not (proxy := proxies.get(kind, "").strip()) or _is_exempt(host, port, proxies.get("no", "")):
        return None
    with suppress(ValueError):
        parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        if parts.scheme in _PROXY_SCHEMES and parts.hostname and parts.port != 0:
            scheme = _PROXY_SCHEMES[parts.scheme]
            usual_port = ":1080" if scheme == "socks5h" and not parts.port else ""
            return f"{scheme}://{parts.netloc}{usual_port}"
    raise Unavailable(
        f"{kind}_proxy is not the address of an HTTP or SOCKS 5 proxy. "
        f"Write it like http://proxy:3128 or socks5://proxy:1080, or add {host} to no_proxy."
    )


def _is_loopback(host: str) -> bool:
    if ip := _ip_address(host):
        return ip.is_loopback or ip.is_unspecified  # Servers print 0.0.0.0 as their own address.
    return host == "localhost" or host.endswith(".localhost")


def _is_exempt(host: str, port: int, no_proxy: str) -> bool:
    """The standard library reads the system's exceptions, but no network and no wildcard in `no_proxy`."""
    ip = _ip_address(host)
    for entry in re.findall(r"[^\s,]+", no_proxy.lower()):
        name = re.sub(rf"^([^:]*|\[.*\]):{port}$", r"\1", entry).replace("[", "").replace("]", "")
        with suppress(ValueError):
            if ip and ip in ipaddress.ip_network(name, strict=False):
                return True
        if name == "*" or f".{host}".endswith("." + name.strip("*.")):
            return True
    return bool(proxy_bypass(host))


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        return address.ipv4_mapped or address
    with suppress(OSError, ValueError):
        return ipaddress.IPv4Address(socket.inet_aton(host))  # As the system reads it: 127.1 is one.
    return None


def _load_certificates(tls: ssl.SSLContext) -> None:
    """A named authority is added to the public ones: it is seldom meant for every server."""
    import certifi

    tls.load_verify_locations(certifi.where())
    tls.load_default_certs()
    for variable in filter(env, _CERTIFICATE_VARIABLES):
        path = os.path.expanduser(env(variable))
        try:
            tls.load_verify_locations(*((None, path) if os.path.isdir(path) else (path,)))
        except OSError:
            raise Unavailable(
                f"{variable} does not name a readable file of PEM certificates. Correct or unset it."
            ) from None
