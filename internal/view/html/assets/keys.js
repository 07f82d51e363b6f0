// The keys of a run's page, and the dialog that lists them.

/**
 * Each line of the help, with the keys that it describes.
 * @type {[shown: string, help: string, actions: Record<string, (view: RunView) => void>][]}
 */
const KEYS = [
  ['↓ ↑ j k', 'Next or previous row', {
    'ArrowDown j': (view) => view.select(view.tree.neighbour(1)),
    'ArrowUp k': (view) => view.select(view.tree.neighbour(-1)),
  }],
  ['PgDn PgUp Home End', 'Move further', {
    PageDown: (view) => view.select(view.tree.neighbour(view.waterfall.pageSize)),
    PageUp: (view) => view.select(view.tree.neighbour(-view.waterfall.pageSize)),
    Home: (view) => view.select(view.tree.visible[0]),
    End: (view) => view.select(view.tree.visible.at(-1)),
  }],
  ['← → h l', 'Fold or unfold', { 'ArrowLeft h': (view) => view.fold(true), 'ArrowRight l': (view) => view.fold(false) }],
  ['f F', 'Next or previous failure', { f: (view) => view.nextFailure(false), F: (view) => view.nextFailure(true) }],
  ['/ Esc', 'Search, or end the search', { '/': (view) => view.search.focus(), Escape: (view) => view.find('') }],
  ['n N', 'Next or previous match', { n: (view) => view.nextMatch(false), N: (view) => view.nextMatch(true) }],
  ['z 0', 'Zoom to the row, or to the whole run', { z: (view) => view.zoomToSelected(), 0: (view) => view.resetZoom() }],
  ['+ -', 'Zoom in or out', { '+ =': (view) => view.zoom(0.25, 0.75), '-': (view) => view.zoom(-0.5, 1.5) }],
  ['[ ]', 'Move along the axis', { '[': (view) => view.zoom(-0.25, 0.75), ']': (view) => view.zoom(0.25, 1.25) }],
  ['?', 'This list', { '?': (view) => view.help.showModal() }],
]

/**
 * Returns whether the key did something.
 * @type {(view: RunView, event: KeyboardEvent) => boolean}
 */
function pressKey(view, { key, shiftKey, target }) {
  // The keys that scroll belong to the detail pane while it has the focus.
  if (view.help.open || (view.detail.contains(/** @type {Node} */ (target)) && /^(Arrow|Page|Home|End)/.test(key))) return false
  if (target === view.search) {
    if (key === 'Enter') {
      view.nextMatch(shiftKey)
      return true
    }
    if (!['Escape', 'ArrowDown', 'ArrowUp'].includes(key)) return false
    view.waterfall.element.focus()
  }
  const binding = KEYS.flatMap(([, , actions]) => Object.entries(actions)).find(([keys]) => keys.split(' ').includes(key))
  binding?.[1](view)
  return !!binding
}

function keyHelp() {
  const lines = each(KEYS, ([shown, help]) => el('div', '', el('dt', '', each(shown.split(' '), (key) => el('kbd', '', key))), el('dd', '', help)))
  const dialog = el('dialog', '', el('h2', '', 'Keys'), el('dl', '', lines), el('p', 'note', 'Drag across the charts, or double-click a row, to zoom.'))
  dialog.addEventListener('click', () => dialog.close())
  return dialog
}
