"""Who may do what. Served beyond this machine, the app treats everybody as a visitor who can only look."""

import ipaddress


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


def is_owner() -> bool:
    """Whether paths, removal, training and downloads are on offer."""
    import streamlit as st

    return is_loopback(st.get_option("server.address") or "")
