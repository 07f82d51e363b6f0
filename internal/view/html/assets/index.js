// The list of several runs, which can be searched and sorted.

/** How many lines are laid out before the reader asks for the rest. */
const FIRST_LINES = 500

/**
 * A column is left out if no run has a key in it.
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(run: Summary) => string | number | undefined} key
 * @property {(run: Summary) => Child} cell
 */

class IndexView {
  /** @param {Summary[]} runs */
  constructor(runs) {
    this.title = plural(runs.length, 'run')
    this.runs = runs
    this.links = new Map(runs.map((run, i) => [run, run.file ? `./${encodeURIComponent(run.file)}` : `#run=${i}`]))
    this.columns = indexColumns((run) => this.links.get(run) ?? '').filter(({ key }) => runs.some((run) => key(run) !== undefined))
    /** @type {Column | undefined} */
    this.sorted = undefined
    this.descending = false
    this.limit = FIRST_LINES
    this.search = searchBox('Search runs', () => this.#draw())
    this.list = el('main', '')

    const graded = runs.filter((run) => run.passed !== undefined)
    const passed = graded.filter((run) => run.passed).length
    const tiles = el('div', 'tiles',
      graded.length > 0 && tile('Passed', percent(passed / graded.length), `${exact(passed)} of ${exact(graded.length)}`),
      each(['completed', 'failed', 'interrupted', 'unknown'], (outcome) => {
        const n = runs.filter((run) => run.outcome === outcome).length
        return n > 0 && tile(outcome, exact(n))
      }))
    this.element = el('div', 'index',
      el('header', 'top', el('div', 'heading', el('div', 'subject', el('h1', '', this.title)), tiles)),
      el('div', 'toolbar', el('label', 'search', icon('search'), this.search), el('span', 'legend'), themeButton()),
      this.list)
  }

  open() {
    this.#draw()
  }

  /** @param {KeyboardEvent} event */
  press({ key, target }) {
    if (key !== '/' || target === this.search) return false
    this.search.focus()
    return true
  }

  #shown() {
    const pattern = patternOf(this.search.value)
    const runs = this.runs.filter((run) => !pattern || pattern.test([run.title, run.id, run.trial, run.agent, run.model, run.cwd, run.error, resultOf(run)].join('\n')))
    const key = this.sorted?.key
    if (!key) return runs
    return runs.sort((a, b) => {
      const [x, y] = [key(a), key(b)]
      if (x === undefined || y === undefined) return Number(x === undefined) - Number(y === undefined)
      return (Number(x > y) - Number(x < y)) * (this.descending ? -1 : 1)
    })
  }

  /** @param {Column} column */
  #heading(column) {
    const sort = () => {
      this.descending = this.sorted === column ? !this.descending : column.className.includes('figure')
      this.sorted = column
      this.#draw()
      this.list.querySelectorAll('button')[this.columns.indexOf(column)].focus()
    }
    const cell = el('th', column.className, button(`Sort by ${column.title.toLowerCase()}`, sort, el('span', 'caption', column.title)))
    return this.sorted === column ? set(cell, { 'aria-sort': this.descending ? 'descending' : 'ascending' }) : cell
  }

  #draw() {
    const runs = this.#shown()
    const showAll = () => {
      this.limit = Infinity
      this.#draw()
    }
    const lines = each(runs.slice(0, this.limit), (run) => el('tr', '', each(this.columns, ({ className, cell }) => el('td', className, cell(run)))))
    this.list.replaceChildren(
      el('table', '', el('thead', '', el('tr', '', each(this.columns, (column) => this.#heading(column)))), el('tbody', '', lines)),
      el('p', 'note', runs.length > this.limit && button('Show every run', showAll, `Show all ${exact(runs.length)}`), !runs.length && 'No run matches.'))
  }
}

/** @type {(link: (run: Summary) => string) => Column[]} */
function indexColumns(link) {
  /** @type {(title: string, key: 'duration' | 'calls' | 'input' | 'output', word: (n: number) => string) => Column} */
  const figure = (title, key, word) => ({ title, className: 'figure spare', key: (run) => run[key], cell: (run) => run[key] !== undefined && word(run[key]) })
  return [
    { title: 'Result', className: '', key: resultOf, cell: resultPill },
    {
      title: 'Run', className: 'subject', key: (run) => run.title,
      cell: (run) => set(el('a', '', el('b', '', run.title), el('span', run.error ? 'cause' : 'note', run.error ?? run.trial ?? run.id)), { href: link(run) }),
    },
    { title: 'Agent', className: 'spare', key: (run) => run.agent ?? run.model, cell: (run) => el('span', '', run.model, el('span', 'note', run.agent)) },
    { title: 'Score', className: 'figure', key: (run) => run.scores && (parseFloat(run.scores[0].text) || 0), cell: (run) => run.scores?.[0].text },
    { title: 'Start', className: 'figure spare', key: (run) => run.start, cell: (run) => !!run.start && DATE_FORMAT.format(run.start) },
    figure('Time', 'duration', duration),
    figure('Calls', 'calls', exact),
    { title: 'Failed', className: 'figure spare cause', key: (run) => run.failures || undefined, cell: (run) => run.failures > 0 && exact(run.failures) },
    figure('Input', 'input', count),
    figure('Output', 'output', count),
    { title: 'Cost', className: 'figure', key: (run) => run.cost, cell: (run) => run.costText },
  ]
}
