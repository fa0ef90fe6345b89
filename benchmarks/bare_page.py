"""The floor for the app: a slider, and as many bar charts that follow it as the address asks for."""

import sys

import numpy as np
import plotly.graph_objects as go
import streamlit as st


def page() -> None:
    st.set_page_config(layout="wide")
    st.header("Bare")
    beta = st.sidebar.slider("β", 0, 10, 3)
    st.write(beta)
    for chart in range(int(st.query_params.get("charts", 1))):
        st.plotly_chart(go.Figure(go.Bar(y=np.random.default_rng([beta, chart]).random(50))), key=str(chart))


if __name__ == "__main__":
    port = int(sys.argv[sys.argv.index("--port") + 1])
    config = {"server.address": "127.0.0.1", "server.port": port, "server.headless": True}
    # As the app's, so that it is not ahead by its settings alone.
    config |= {
        "browser.gatherUsageStats": False,
        "server.fileWatcherType": "none",
        "runner.postScriptGC": False,
    }
    st.App(page).run(config=config)
