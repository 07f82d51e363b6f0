// A run's rows as a tree: which are folded, which match a search, and which is selected.

class Tree {
  /** @param {Row[]} rows */
  constructor(rows) {
    this.rows = /** @type {TreeRow[]} */ (rows)
    /** @type {TreeRow | undefined} */
    let parent
    for (const [index, row] of this.rows.entries()) {
      while (parent && parent.depth >= row.depth) parent = parent.parent
      Object.assign(row, { index, parent, last: index })
      for (const above of ancestors(row)) above.last = index
      parent = row
    }
    // An agent fails because something in it did. That is the better place to land.
    const failed = this.rows.filter((row) => (row.failed || row.unfinished) && !row.copied)
    const causes = failed.filter((row) => row.parent && !(row.kind === 'agent' && row.parent.kind === 'eval'))
    this.failures = causes.length ? causes : failed

    /** @type {Set<TreeRow>} */
    this.folded = new Set()
    /** @type {RegExp | undefined} */
    this.pattern = undefined
    /** @type {TreeRow[]} */
    this.matches = []
    this.visible = this.rows
    this.selected = this.rows[0]
  }

  /** @param {string} query */
  search(query) {
    const pattern = (this.pattern = patternOf(query))
    this.matches = pattern ? this.rows.filter((row) => rowMatches(row, pattern)) : []
    this.folded.clear()
    this.#refresh()
  }

  /** @param {TreeRow} row */
  select(row) {
    this.selected = row
    const unfolded = [...ancestors(row)].filter((above) => this.folded.delete(above))
    if (unfolded.length || this.pattern) this.#refresh()
  }

  /**
   * @param {TreeRow} row
   * @param {boolean} folded
   */
  fold(row, folded) {
    if (folded && row.last > row.index) this.folded.add(row)
    else this.folded.delete(row)
    this.#refresh()
  }

  /**
   * The visible row that is some rows from the selected one, or the nearest to that.
   * @param {number} distance
   */
  neighbour(distance) {
    const at = this.visible.indexOf(this.selected) + distance
    return this.visible[Math.max(0, Math.min(at, this.visible.length - 1))] ?? this.selected
  }

  /**
   * The first of some rows after the selected one, or before it, going round at the end.
   * @param {TreeRow[]} rows
   * @param {boolean} backwards
   * @returns {TreeRow | undefined}
   */
  next(rows, backwards) {
    const from = this.selected.index
    return backwards ? (rows.findLast((row) => row.index < from) ?? rows.at(-1)) : (rows.find((row) => row.index > from) ?? rows[0])
  }

  /** A search keeps its matches and the selected row, with the rows that lead to them. */
  #refresh() {
    const kept = this.pattern && new Set([...this.matches, this.selected].flatMap((row) => [row, ...ancestors(row)]))
    this.visible = []
    for (let i = 0; i < this.rows.length; i++) {
      const row = this.rows[i]
      if (!kept || kept.has(row)) this.visible.push(row)
      if (this.folded.has(row)) i = row.last
    }
  }
}

/** @param {TreeRow} row */
function* ancestors(row) {
  for (let above = row.parent; above; above = above.parent) yield above
}

/** @type {(fields: Field[] | undefined, pattern: RegExp) => boolean} */
const fieldsMatch = (fields, pattern) => !!fields?.some((field) => pattern.test(field.text))

/** @type {(section: Section, pattern: RegExp) => boolean} */
const sectionMatches = (section, pattern) =>
  pattern.test(section.text ?? '') || !!section.fields?.some((field) => pattern.test(field.name) || pattern.test(field.text))

/** @type {(row: Row, pattern: RegExp) => boolean} */
const rowMatches = (row, pattern) =>
  [row.name, row.about, row.status].some((text) => text && pattern.test(text)) ||
  fieldsMatch(row.facts, pattern) ||
  !!row.sections?.some((section) => sectionMatches(section, pattern))
