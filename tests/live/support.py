"""What the live view shows, read without a browser."""

import json


def live_data(app):
    components = (json.loads(element.proto.json) for element in app.get("bidi_component"))
    return next(data for data in components if "layout" in data)


def shown(app):
    """The tiles of Tune, such as {"R@100": "60.5", …}."""
    data = live_data(app)
    names, after = data["layout"]["metrics"], data["position"]["after"]
    return {names[name]: f"{after[name]:.1f}" for name in ("R", "mR", "F")}


def sliders(app):
    """The sidebar's sliders by name, on any page."""
    data = json.loads(app.sidebar.get("bidi_component")[0].proto.json)
    return {slider["name"]: slider for slider in data["sliders"]}
