// A compilation's source, line by line with its shares, to stand beside the assembly.

import { clipped, el, set, targetOf } from './dom.js';
import { formatCost, formatPercent, maxOf, meter } from './format.js';
import { RowList } from './list.js';

/** @typedef {number | { heading: string }} SourceRow A number is one of the code's lines. */

/**
 * @param {Code} code
 * @returns {SourceRow[]}
 */
function sourceRows({ files, lines }) {
  return lines.flatMap(({ file, number, text }, id) => {
    const above = lines[id - 1];
    if (above?.file !== file) return [{ heading: files[file] }, id];
    return text != null && number > above.number + 1 ? [{ heading: '⋯' }, id] : [id];
  });
}

export class SourcePane {
  /**
   * @param {Code} code
   * @param {object} listeners
   * @param {(line: number) => void} listeners.chosen The user put the cursor on a line.
   * @param {(line: number | undefined) => void} listeners.pointed The pointer is on a line, or on none.
   */
  constructor(code, { chosen, pointed }) {
    this.code = code;
    this.rows = sourceRows(code);
    this.hottest = maxOf(code.lines, (line) => line.percent);
    /** @type {Set<number>} */
    this.lit = new Set();
    /** @type {RowList<SourceRow>} */
    this.list = new RowList({
      name: 'source',
      rowHeight: 20,
      header: el('', el('.heat', 'Self'), !!code.ns_per_op && el('.executions', 'ns/op'),
        set(el('.samples', '+ inlined'), { title: 'With the code that was inlined at this line' }), el('.offset', 'Line'), el('.text', 'Source')),
      draw: (row) => (typeof row === 'number' ? this.drawLine(row) : el('.fold-row', clipped('.file', row.heading))),
      moved: (row) => typeof row === 'number' && chosen(row),
      open: () => {},
    });
    this.list.body.addEventListener('mouseover', (event) => {
      const line = targetOf(event, '[data-line]')?.dataset.line;
      pointed(line == null ? undefined : Number(line));
    });
    this.list.body.addEventListener('mouseleave', () => pointed(undefined));
  }

  /** @param {number} id */
  drawLine(id) {
    const { number, text, percent, total_percent: total, instructions } = this.code.lines[id];
    const row = el(instructions || percent ? '.line' : '.line.dim', el('.heat', meter(percent ? formatPercent(percent) : '', percent, this.hottest)),
      !!this.code.ns_per_op && el('.executions', formatCost(this.code, percent)),
      el('.samples', total != null && formatPercent(total)), el('.offset', String(number)), set(el('.text.clip', text), { title: text?.trim() }));
    row.classList.toggle('linked', this.lit.has(id));
    return set(row, { 'data-line': id });
  }

  /** Call once it has a size. Opens on the hottest line. */
  start() {
    this.list.setRows(this.rows);
    this.list.centre(Math.max(this.rows.indexOf(this.code.lines.findIndex((line) => line.percent === this.hottest)), 0));
  }

  /**
   * Lights an instruction's line, and the calls by which it was inlined.
   * @param {number} instruction
   */
  light(instruction) {
    this.lit = new Set(this.code.lines.flatMap((line, id) => (line.instructions?.includes(instruction) ? [id] : [])));
    for (const row of this.list.drawn.values()) row.classList.toggle('linked', this.lit.has(Number(row.dataset.line)));
  }

  /** @param {number | undefined} line */
  show(line) {
    if (line != null) this.list.show(this.rows.indexOf(line));
  }

  /**
   * Goes to the next or the previous line that has code.
   * @param {1 | -1} step
   */
  step(step) {
    for (let at = this.list.cursor + step; at in this.rows; at += step) {
      const row = this.rows[at];
      if (typeof row === 'number' && this.code.lines[row].instructions) return this.list.moveTo(at);
    }
  }
}
