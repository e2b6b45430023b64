"""Which machine an address is on. Consent is given for a host, or for an agent's program by its name."""

import ipaddress
from urllib.parse import urlsplit


def host_of(address: str) -> str:
    try:
        return urlsplit(address if "//" in address else f"//{address}").hostname or address
    except ValueError:
        return address


def is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
