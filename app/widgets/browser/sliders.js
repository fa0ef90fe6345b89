// Joins the sliders, and on Tune the live view, to Streamlit. The library's scripts come before this one.

const thumbs = (window.sggLensThumbs ??= Object.assign(new Thumbs(), { sent: 0, heard: 0 }));

export default function ({ data, parentElement, setTriggerValue }) {
  const root = (parentElement.root ??= add(parentElement, "div", { class: data.layout ? "" : "sliders" }));
  const release = () => {
    thumbs.sent = Date.now();
    // Streamlit fades what a slow run has not redrawn yet, but the live view is already right.
    thumbs.view?.holder?.style.setProperty("opacity", 1);
    setTriggerValue("release", { values: thumbs.values, sent: thumbs.sent });
  };
  // A release is lost if the connection was down, or the session too new to know the sliders.
  removeEventListener("sgg-run-ended", thumbs.repeat);
  thumbs.repeat = () => root.isConnected && !thumbs.moving && thumbs.heard < thumbs.sent && release();
  addEventListener("sgg-run-ended", thumbs.repeat);
  // The answer to an earlier release must not pull back a thumb that has moved on.
  thumbs.heard = Math.max(thumbs.heard, data.heard);
  const current = !thumbs.moving && thumbs.heard >= thumbs.sent;
  const values = Object.fromEntries(data.sliders.map(({ name, value }) => [name, value]));
  thumbs.values = current ? values : { ...values, ...thumbs.values };

  if (data.layout) showLive(root, data, setTriggerValue);
  drawSliders(root.view?.sliders ?? root, data.sliders, thumbs, release);
  thumbs.changed();
  return () => setTimeout(() => thumbs.changed());
}

function showLive(root, data, setTriggerValue) {
  root.send = setTriggerValue;
  if (root.view?.address != data.address) {
    root.replaceChildren();
    const on = { predicate: (name) => root.send("predicate", name), setting: (key) => root.send("setting", key) };
    const view = (root.view = new LiveView(root, data.layout, thumbs, on));
    Object.assign(view, { address: data.address, received: 0 });
    view.holder = root.getRootNode().host.closest(".st-key-live-view");
    let held = thumbs.held;
    thumbs.watchers.set(view.spoken, () => held != (held = thumbs.held) && fetchPositions(view));
    document.onvisibilitychange = () => fetchPositions(view);
  }
  root.view.holder?.style.removeProperty("opacity");
  root.view.take([data.position]);
  fetchPositions(root.view);
}

// Asks until nothing is missing. The server works only when asked, so it stops with a closed or hidden tab.
async function fetchPositions(view) {
  view.wanted = true;
  if (view.fetching) return;
  view.fetching = true;
  try {
    while (view.wanted && view.root.isConnected && !document.hidden) {
      view.wanted = false;
      const { held, values } = thumbs;
      const query = new URLSearchParams({ since: view.received, ...(held in values && { held, thumb: values[held] }) });
      const response = await fetch(`${view.address}?${query}`).catch(() => null);
      if (!response?.ok) return; // the session has ended, and its successor brings a new address
      const { found, complete, progress = "" } = await response.json();
      view.received += found.length;
      view.wanted ||= !complete;
      if (found.length || progress != view.progress) Object.assign(view, { progress }).take(found);
    }
  } finally {
    view.fetching = false;
  }
}
