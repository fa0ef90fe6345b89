// What a browser tab needs that Streamlit does not do.
{
  // Streamlit adds a history entry for each write of the address, and one action can cause several.
  // Only the first write after an action adds one here; the others, and those of a first load, amend it.
  let acted = false
  for (const type of ["pointerup", "click", "keydown", "change", "drop"])
    addEventListener(type, () => (acted = true), true)
  addEventListener("popstate", () => (acted = false))
  const push = history.pushState
  history.pushState = (...entry) => {
    (acted ? push : history.replaceState).apply(history, entry)
    acted = false
  }

  // Plotly takes a swipe for a zoom, and then nothing scrolls. A tap still reaches it, as a click.
  // The confusion matrix is meant to be dragged, and there Plotly opens whichever cell the pointer was last on.
  addEventListener("touchstart", event => {
    const { target, touches } = event
    if (target.closest?.(".st-key-chart-confusion")) target.dispatchEvent(new MouseEvent("mousemove", touches[0]))
    else if (target.closest?.(".js-plotly-plot")) event.stopPropagation()
  }, true)

  // A link in our own HTML would load the app afresh, and lose the tab's uploads. Streamlit follows a popstate.
  addEventListener("click", event => {
    const link = event.target.closest?.("a.in-app")
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return
    event.preventDefault()
    history.pushState({}, "", link.href)
    dispatchEvent(new PopStateEvent("popstate"))
  })
}
