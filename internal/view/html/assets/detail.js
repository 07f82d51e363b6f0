// The pane that shows all of the selected row.

/** How much of a text is laid out before the reader asks for the rest, in characters. */
const FIRST_PART = 20_000

/**
 * @param {TreeRow} row
 * @param {RegExp | undefined} pattern
 * @param {number | undefined} origin
 */
function detailOf(row, pattern, origin) {
  const heading = el('header', rowClasses(row), icon(row.tool ?? row.kind), el('h2', '', row.name), badges(row),
    !!row.step && el('span', 'step', `step ${row.step}`))
  const facts = [...timeFacts(row, origin), ...(row.facts ?? [])]
  return [
    heading,
    el('dl', 'facts', each(facts, ({ name, text }) => el('div', '', el('dt', '', name), el('dd', '', marked(text, pattern))))),
    each(row.sections ?? [], (section) => sectionOf(section, pattern)),
  ]
}

/** @type {(row: Row, origin: number | undefined) => Field[]} */
function timeFacts(row, origin) {
  if (origin === undefined || row.copied) return []
  const parts = [elapsed(row), CLOCK_FORMAT.format(origin + row.start), row.inferred && 'inferred, not recorded']
  return [{ name: 'Time', text: parts.filter(Boolean).join(' · ') }]
}

/** @type {(section: Section, pattern: RegExp | undefined) => HTMLElement} */
function sectionOf(section, pattern) {
  const { title, style, text, fields, images = [] } = section
  const element = el('details', style,
    el('summary', '', el('span', 'caption', title), icon('fold')),
    text && textOf(text, pattern, style === 'patch'),
    fields && el('dl', '', each(fields, ({ name, text, failed }) =>
      el('div', classes(failed && 'failed'),
        el('dt', '', style === 'checklist' && icon(failed ? 'fail' : 'pass'), marked(name, pattern)),
        text && el('dd', '', textOf(text, pattern, false))))),
    each(images, (src) => set(el('img', ''), { src, alt: `An image in the ${title.toLowerCase()}` })))
  element.open = !section.folded || (!!pattern && sectionMatches(section, pattern))
  return element
}

/**
 * A long text begins with its first part, or with the part that holds the first match.
 * @type {(text: string, pattern: RegExp | undefined, isPatch: boolean) => HTMLElement}
 */
function textOf(text, pattern, isPatch) {
  /** @type {(part: string) => Node | string} */
  const draw = (part) => (isPatch ? each(part.split('\n'), (line) => el('div', patchClass(line), marked(line || ' ', pattern))) : marked(part, pattern) || '')
  if (text.length <= FIRST_PART) return el('div', 'text', draw(text))
  const match = pattern ? text.search(pattern) : 0
  const from = match < FIRST_PART * 0.9 ? 0 : match - FIRST_PART / 10
  const element = el('div', 'text', from > 0 && '…', draw(text.slice(from, from + FIRST_PART)))
  element.append(button('Show the whole text', () => element.replaceChildren(draw(text)), `Show all ${plural(text.length, 'character')}`))
  return element
}

/** @type {(line: string) => string} */
function patchClass(line) {
  if (/^(@@|\*\*\* |diff |index |--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/.test(line)) return 'hunk'
  return classes(line.startsWith('+') && 'added', line.startsWith('-') && 'removed')
}
