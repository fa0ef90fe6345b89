"""The script that Streamlit runs on every change. Beside pages/, Streamlit would run those as scripts too."""

from sgg_app.shell import run

run()
