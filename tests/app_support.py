"""Open a page of the app without a browser."""

from streamlit.testing.v1 import AppTest

from sgg_app import access, launch, shell
from sgg_app.state.navigation import current_page
from sgg_core.runs.spec import RunSpec

SMALL = RunSpec(data="simulated:1500")


def open_page(monkeypatch, name, source=SMALL, address="127.0.0.1", **query):
    """The page after its first run, as if launched with `source`. Fails the test on any exception."""
    monkeypatch.setattr(access, "address", address)
    monkeypatch.setattr(access, "launched", source)
    monkeypatch.setattr(shell, "current_page", lambda: current_page() and name)
    app = AppTest.from_file(launch.SCRIPT, default_timeout=180)
    app.query_params.update(
        {key: value if isinstance(value, list) else str(value) for key, value in query.items()}
    )
    app.run()
    assert not app.exception, app.exception
    return app


def metrics(app):
    return {metric.label: metric.value for metric in app.metric}


def text_of(app):
    return " ".join(each.value for each in [*app.markdown, *app.caption, *app.info, *app.warning, *app.error])


def press(app, label, nth=0):
    [button for button in app.button if button.label == label][nth].click().run()
    assert not app.exception, app.exception
    return app
