"""The script that Streamlit runs on every change."""

from sgg_app.shell import run

run()
