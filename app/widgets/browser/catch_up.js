// Streamlit acts on the page as the server last drew it. This has it drawn afresh wherever that may be out of date.

const DOWNLOAD = "[data-testid=stDownloadButton] button", BUTTON = "[data-testid=stButton] button";

class CatchUp {
  asked = 0; // when a fresh run was last asked for
  edited = false; // since the last run ended
  clicks = new Map(); // the buttons that wait for that run, each with the class of its key

  constructor() {
    // A field reports only when it loses the focus, which may be to the very button that needs its value.
    for (const type of ["input", "change"]) addEventListener(type, () => (this.edited = true), true);
    addEventListener("click", (event) => this.hold(event), true);

    // A new session knows no widget until it has run, and Streamlit would leave that run to the first action.
    const app = document.querySelector("[data-testid=stApp]");
    new MutationObserver(() => {
      const connected = app.dataset.testConnectionState == "CONNECTED";
      document.body.classList.toggle("reconnected", connected);
      if (connected) this.ask();
    }).observe(app, { attributeFilter: ["data-test-connection-state"] });
  }

  hold(event) {
    const button = event.target.closest?.(this.edited ? `${DOWNLOAD}, ${BUTTON}` : DOWNLOAD);
    if (!button || !event.isTrusted) return;
    event.stopPropagation();
    const classes = [...button.closest("[data-testid=stElementContainer]").classList];
    this.clicks.set(button, classes.find((name) => name.startsWith("st-key-")));
    button.setAttribute("aria-busy", true);
    this.ask();
  }

  ask() {
    this.send("asked", (this.asked = Date.now()));
  }

  runEnded(heard, send) {
    this.send = send;
    document.body.classList.remove("reconnected");
    if (heard < this.asked) return this.ask();
    this.asked = 0;
    this.edited = false;
    for (const [button, key] of this.clicks) {
      button.removeAttribute("aria-busy");
      // The run may have moved the button. If it drew an error in its place, the old one must not act.
      const drawn = key ? document.querySelector(`.${key}[data-stale=false] button`) : button;
      if (drawn?.closest("[data-stale=false]")) drawn.click();
    }
    this.clicks.clear();
    dispatchEvent(new Event("sgg-run-ended"));
  }
}

export default ({ data, setTriggerValue }) => {
  (window.sggLensCatchUp ??= new CatchUp()).runEnded(data.heard, setTriggerValue);
};
