// Shows what the address names: "#run=2&row=15". A run's rows are parsed only when it is opened.

/** @type {Summary[]} */
const summaries = Array.from(document.querySelectorAll('[data-part=summary]'), (block) => JSON.parse(block.textContent ?? ''))
const timelines = document.querySelectorAll('[data-part=timeline]')

/** @type {RunView | IndexView | undefined} */
let currentView
/** @type {IndexView | undefined} Kept, so that coming back finds the same search and order. */
let indexView
let addressTimer = 0

/** @returns {RunView | IndexView} */
function viewOfAddress() {
  const address = new URLSearchParams(location.hash.slice(1))
  const listed = timelines.length > 1
  const run = listed ? Number(address.get('run') ?? -1) : 0
  if (!timelines[run]) return (indexView ??= new IndexView(summaries))
  /** @type {(row: number) => void} Browsers limit how often an address may change. */
  const onSelect = (row) => {
    clearTimeout(addressTimer)
    addressTimer = setTimeout(() => history.replaceState(null, '', `#${listed ? `run=${run}&` : ''}row=${row}`), 200)
  }
  const row = address.has('row') ? Number(address.get('row')) : undefined
  return new RunView(summaries[run], JSON.parse(timelines[run].textContent ?? ''), { listed, row, onSelect })
}

function route() {
  clearTimeout(addressTimer)
  currentView = viewOfAddress()
  document.title = `${currentView.title} · tracectl`
  document.getElementById('app')?.replaceChildren(currentView.element)
  currentView.open()
}

addEventListener('hashchange', route)
addEventListener('keydown', (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey && currentView?.press(event)) event.preventDefault()
})
route()
