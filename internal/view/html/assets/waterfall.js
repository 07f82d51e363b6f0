// The rows and their bars, under the charts and the axis. Only the rows in view exist as elements.

const ROW_HEIGHT = 26
const SPARE_ROWS = 8
const LEAST_DRAG = 4

/** @type {(row: Row) => string} */
const rowClasses = (row) => classes(`kind-${row.kind}`, row.tool === 'agent' && 'kind-agent', row.failed && 'failed', row.unfinished && 'unfinished')

/** @type {(row: Row) => Child} */
function badges(row) {
  const words = [row.status, row.copied && 'copied', row.abandoned && 'rewound']
  return each(words, (word) => !!word && el('span', classes('badge', (word === 'pass' || word === 'fail') && word), word))
}

class Waterfall {
  /**
   * @param {Tree} tree
   * @param {Axis} axis
   * @param {{select: (row: TreeRow) => void, zoom: (left: number, right: number) => void}} actions
   */
  constructor(tree, axis, actions) {
    this.tree = tree
    this.axis = axis
    this.actions = actions
    this.lanes = chartsOf(tree).map((chart) => new Lane(chart, axis))
    this.scale = el('div', 'track scale')
    this.brush = el('div', 'brush')
    this.surface = set(el('div', 'overlay surface', this.brush), { title: 'Drag to zoom' })
    const titles = el('div', 'titles', el('span', 'caption', 'Step'), el('span', 'figure caption', 'In'), el('span', 'figure caption', 'Out'), this.scale)
    this.head = el('div', 'head', each(this.lanes, (lane) => lane.element), titles, this.surface)
    this.grid = el('div', 'overlay grid')
    this.window = el('div', 'window')
    this.body = el('div', 'rows', this.grid, this.window)
    this.element = set(el('div', 'waterfall', this.head, this.body), { role: 'tree', tabindex: 0, 'aria-label': 'Timeline' })

    this.element.addEventListener('scroll', () => this.drawRows())
    this.body.addEventListener('click', (event) => this.#click(event))
    this.#listenForDrags()
    new ResizeObserver(() => this.draw()).observe(this.element)
  }

  /** How many rows are in view. */
  get pageSize() {
    return Math.max(1, Math.floor((this.element.clientHeight - this.head.offsetHeight) / ROW_HEIGHT))
  }

  draw() {
    /** @type {(className: string, left: number, text?: string) => HTMLElement} */
    const mark = (className, left, text) => {
      const element = el('span', className, text)
      element.style.left = cssPercent(left)
      return element
    }
    const gaps = () => each(this.axis.gaps(), ({ left, right, idle }) => {
      const gap = set(mark('gap', left), { title: `${duration(idle)} idle` })
      gap.style.width = cssPercent(right - left)
      return gap
    })
    const ticks = this.axis.ticks(this.scale.clientWidth || 1)
    this.scale.replaceChildren(this.axis.timed ? each(ticks, ({ time, at }) => mark('tick', at, offset(time))) : mark('tick', 0, 'In order: no times were recorded'))
    this.surface.replaceChildren(gaps(), this.brush)
    this.grid.replaceChildren(each(ticks, ({ at }) => mark('rule', at)), gaps())
    for (const lane of this.lanes) lane.draw()
    this.drawRows()
  }

  drawRows() {
    const { visible, selected } = this.tree
    this.body.style.height = `${visible.length * ROW_HEIGHT}px`
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - SPARE_ROWS)
    const width = this.scale.clientWidth
    this.window.style.top = `${first * ROW_HEIGHT}px`
    this.window.replaceChildren(each(visible.slice(first, first + this.pageSize + 2 * SPARE_ROWS), (row) => this.#row(row, width)))
    set(this.element, { 'aria-activedescendant': `row-${selected.index}` })
  }

  /** Scrolls as little as shows the selected row, or to its middle after a jump. */
  reveal() {
    this.body.style.height = `${this.tree.visible.length * ROW_HEIGHT}px`
    const top = this.tree.visible.indexOf(this.tree.selected) * ROW_HEIGHT
    const reach = (this.pageSize - 1) * ROW_HEIGHT
    const nearest = Math.max(top - reach, Math.min(this.element.scrollTop, top))
    this.element.scrollTop = Math.abs(nearest - this.element.scrollTop) > 2 * ROW_HEIGHT ? top - reach / 2 : nearest
    this.drawRows()
  }

  /**
   * @param {TreeRow} row
   * @param {number} width The track's, in pixels.
   */
  #row(row, width) {
    const { pattern, folded, selected } = this.tree
    const isParent = row.last > row.index
    // The model is the same on most requests, and what it said is not.
    const nameless = (row.kind === 'request' || row.kind === 'prompt') && row.about
    const label = el('span', 'label',
      el('span', 'step', row.step ? String(row.step) : ''),
      el('span', 'indent'),
      el('span', 'twisty', isParent && icon('fold')),
      icon(row.tool ?? row.kind),
      !nameless && el('span', 'name', marked(row.name, pattern)),
      el('span', 'about', marked(row.about ?? '', pattern)),
      badges(row))
    label.style.setProperty('--depth', String(row.depth))
    const faded = row.copied || row.abandoned || (pattern && !rowMatches(row, pattern))
    const element = el('div', classes('row', rowClasses(row), faded && 'faded'),
      label, el('span', 'figure', count(row.input)), el('span', 'figure', count(row.output)), this.#track(row, width))
    if (isParent) set(element, { 'aria-expanded': !folded.has(row) })
    return set(element, { id: `row-${row.index}`, role: 'treeitem', 'aria-level': row.depth + 1, 'aria-selected': row === selected })
  }

  /**
   * @param {TreeRow} row
   * @param {number} width
   */
  #track(row, width) {
    const [start, end] = [this.axis.at(row.start), this.axis.at(row.end)]
    if (end < 0 || start > 1) return el('span', 'track')
    const [left, right] = [Math.max(start, 0), Math.min(end, 1)]
    const bar = el('span', classes('bar', row.inferred && 'inferred', row.end === row.start && 'instant', CONTAINERS.has(row.kind) && 'container'))
    bar.style.left = cssPercent(left)
    bar.style.width = cssPercent(right - left)
    if (row.firstToken && this.axis.timed && right > left) bar.style.setProperty('--wait', cssPercent((this.axis.at(row.start + row.firstToken) - left) / (right - left)))

    const took = el('span', 'took', this.axis.timed && elapsed(row))
    const room = 52 / width
    if (right < 1 - room) took.style.left = cssPercent(right)
    else took.style.right = cssPercent(left > room ? 1 - left : 1 - right)
    took.classList.toggle('inside', right >= 1 - room && left <= room)
    return el('span', 'track', bar, took)
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const target = /** @type {Element} */ (event.target)
    const row = this.tree.rows[Number(target.closest('.row')?.id.slice('row-'.length))]
    if (!row) return
    if (target.closest('.twisty')) this.tree.fold(row, !this.tree.folded.has(row))
    else if (event.detail === 2) this.actions.zoom(this.axis.at(row.start), this.axis.at(row.end))
    this.actions.select(row)
  }

  /** A drag across the charts zooms, and a click selects the request under it. */
  #listenForDrags() {
    const { surface, brush } = this
    /** @type {(event: PointerEvent) => number} */
    const placeOf = (event) => Math.max(0, Math.min((event.clientX - surface.getBoundingClientRect().left) / surface.clientWidth, 1))
    /** @type {number | undefined} */
    let anchor
    surface.addEventListener('pointerdown', (event) => {
      anchor = placeOf(event)
      surface.setPointerCapture(event.pointerId)
    })
    surface.addEventListener('pointermove', (event) => {
      const at = placeOf(event)
      brush.style.left = cssPercent(Math.min(at, anchor ?? at))
      brush.style.width = cssPercent(Math.abs(at - (anchor ?? at)))
      for (const lane of this.lanes) lane.point(at)
    })
    surface.addEventListener('pointerup', (event) => {
      const [at, from] = [placeOf(event), anchor]
      anchor = undefined
      brush.style.width = '0'
      if (from === undefined) return
      if (Math.abs(at - from) * surface.clientWidth >= LEAST_DRAG) return this.actions.zoom(Math.min(at, from), Math.max(at, from))
      const row = this.lanes[0]?.point(at)
      if (row) this.actions.select(row)
    })
    surface.addEventListener('pointerleave', () => {
      anchor = undefined
      for (const lane of this.lanes) lane.point(undefined)
    })
  }
}
