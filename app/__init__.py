"""The two interfaces, command line and Streamlit app. Wiring only: the logic is in sgg_core."""
