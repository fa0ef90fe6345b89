"""How the app was launched, and so who may do what. Served beyond this machine, everybody can only look."""

import ipaddress

from sgg_core.runs.spec import RunSpec

# The launcher sets both.
address = ""  # where the server listens
launched = RunSpec()  # what the command line named; every visitor starts from it


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_owner() -> bool:
    """Whether paths, removal, training and downloads are on offer."""
    return is_loopback(address)
