"""Who may do what. Served beyond this machine, the app treats everybody as a visitor who can only look."""

import ipaddress

address = ""  # where the server listens; the launcher sets it


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_owner() -> bool:
    """Whether paths, removal, training and downloads are on offer."""
    return is_loopback(address)
