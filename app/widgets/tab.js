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

  // Drawings are made for one theme, and a switch does not run the page again. A popstate does.
  let scheme
  setInterval(() => {
    const app = document.querySelector("[data-testid=stApp]"), last = scheme
    scheme = app && getComputedStyle(app).colorScheme
    if (last && scheme && scheme != last) dispatchEvent(new PopStateEvent("popstate"))
  }, 300)
}
