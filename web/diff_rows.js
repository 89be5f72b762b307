// Two compilations' instructions side by side, with unchanged stretches folded.

import { button, clipped, el, link, set } from './dom.js';
import { eventCells, eventHeadings } from './events.js';
import { OpenFolds } from './folds.js';
import { formatCount, formatShare, maxOf, meter } from './format.js';
import { RowList } from './list.js';
import { codeFragment, navigate, remember, routeNumber } from './route.js';

/** @typedef {number | DiffFold} DiffLine A number is a row. */

const DIFF_ROW_PIXELS = 20;
const MIN_FOLD_ROWS = 4;
const MARK_TAGS = ['span', 'mark.renamed', 'mark.differs'];

/** @param {DiffRow | undefined} row */
const isChange = (row) => !!row && row.kind !== 'same' && row.kind !== 'renamed';

/** @param {DiffLine} line */
const firstRowOf = (line) => (typeof line === 'number' ? line : line.first);

/** @param {DiffRow} row */
function kindWord({ kind, cells, differences }) {
  if (kind !== 'same') return kind;
  return cells.includes(null) || differences.includes('polarity') ? 'layout' : '';
}

export class DiffRows {
  /**
   * @param {DiffDetails} details
   * @param {(import('./data.js').Compilation | undefined)[]} compilations By side.
   * @param {() => void} moved
   */
  constructor(details, compilations, moved) {
    const { rows } = details;
    this.details = details;
    this.compilations = compilations;
    this.moved = moved;
    this.events = compilations.find((one) => one)?.owner.profile.data.other_events ?? [];
    /** The first row of each run of changes. */
    this.changes = [...rows.keys()].filter((index) => isChange(rows[index]) && !isChange(rows[index - 1]));
    this.folds = new OpenFolds(!this.changes.length);
    this.current = Math.min(routeNumber('row') ?? this.hottestChange(), rows.length - 1);
    const cells = rows.flatMap((row) => row.cells);
    this.hottest = maxOf(cells, (cell) => cell?.percent);
    this.hasCounts = cells.some((cell) => cell?.executions != null);
    /** @type {RowList<DiffLine>} */
    this.list = new RowList({
      name: 'diff',
      rowHeight: DIFF_ROW_PIXELS,
      header: el('', this.drawHeading(0), el('.kind'), this.drawHeading(1)),
      draw: (line) => (typeof line === 'number' ? this.drawRow(rows[line]) : this.drawFold(line)),
      moved: (line) => this.noteCursor(firstRowOf(line)),
      open: (line) => this.follow(line),
    });
  }

  /** The change nearest to where the time goes. */
  hottestChange() {
    const { rows, loops } = this.details;
    const heatOf = (/** @type {number} */ first) => {
      const loop = rows[first].cells.find((cell) => cell)?.loop;
      return loop == null ? 0 : loops.length - loop;
    };
    return this.changes.reduce((best, first) => (heatOf(first) > heatOf(best) ? first : best), this.changes[0] ?? 0);
  }

  /** @param {number} side */
  drawHeading(side) {
    const compilation = this.compilations[side];
    const text = clipped('span', this.details.sides[side].text);
    return el('.side', el('b', side ? 'New' : 'Base'), eventHeadings(this.events), compilation ? set(link(codeFragment(compilation), text), { class: 'clip' }) : text);
  }

  /**
   * @param {Maybe<DiffCell>} cell
   * @param {number} side
   */
  drawCell(cell, side) {
    const name = side ? '.side.new' : '.side.base';
    if (!cell) return el(`${name}.absent`);
    const { runs, percent, offset, executions, label, loop } = cell;
    const text = el('.text.clip', runs.map(([run, mark]) => el(MARK_TAGS[mark], run)));
    return el(name,
      el('.heat', meter(formatShare(percent), percent, this.hottest)),
      eventCells(this.events, cell.events),
      this.hasCounts && el('.executions', executions != null && formatCount(executions)),
      el(label ? '.offset.jumped-to' : '.offset', offset?.toString(16)),
      set(el('.nest'), { '--depth': this.details.loops[loop ?? -1]?.[side]?.depth ?? 0 }),
      set(text, { title: text.textContent }));
  }

  /** @param {DiffRow} row */
  drawRow(row) {
    const [base, other] = row.cells.map((cell, side) => this.drawCell(cell, side));
    const reasons = row.differences.length ? `Differs in: ${row.differences.join(', ')}` : null;
    return el(`.is-${row.kind}`, base, set(el('.kind', kindWord(row)), { title: reasons }), other);
  }

  /** @param {DiffFold} fold */
  drawFold({ first, count, renamed, percent }) {
    const text = `${formatCount(count)} unchanged${renamed ? ` (${formatCount(renamed)} renamed)` : ''}`;
    const opener = () => set(button(text, 'Unfold', () => queueMicrotask(() => this.goTo(first))), { tabindex: -1 });
    const [base, other] = percent.map((share) => el('.side', el('.heat', meter(formatShare(share), 0, 0)), eventCells(this.events),
      this.hasCounts && el('.executions'), el('.offset'), el('.nest'), opener()));
    return el('.fold-row', base, el('.kind'), other);
  }

  layOut() {
    const closed = new Map(this.details.folds.filter((fold) => fold.count >= MIN_FOLD_ROWS && !this.folds.has(fold.first)).map((fold) => [fold.first, fold]));
    /** @type {DiffLine[]} */
    const lines = [];
    for (let row = 0; row < this.details.rows.length; row += closed.get(row)?.count ?? 1) lines.push(closed.get(row) ?? row);
    this.list.setRows(lines);
  }

  /**
   * The line that shows a row, or the fold around it.
   * @param {number} row
   */
  lineOf(row) {
    return this.list.rows.findIndex((line) => (typeof line === 'number' ? line === row : row >= line.first && row < line.first + line.count));
  }

  refresh() {
    this.layOut();
    this.list.centre(this.lineOf(this.current));
    this.moved();
  }

  /** @param {number} row */
  noteCursor(row) {
    this.current = row;
    remember({ row });
    this.moved();
  }

  /** @param {number | undefined} row */
  goTo(row) {
    const line = this.list.rows[this.lineOf(row ?? -1)];
    if (row == null || line == null) return;
    if (typeof line !== 'number') {
      this.folds.open(line.first);
      this.layOut();
    }
    this.list.moveTo(this.lineOf(row));
  }

  /** @param {number} loop */
  goToLoop(loop) {
    this.goTo(this.details.rows.findIndex(({ cells }) => cells.some((cell) => cell?.loop === loop)));
  }

  /** How many runs of changes begin at or before the cursor. */
  get changeNumber() {
    return this.changes.filter((first) => first <= this.current).length;
  }

  get previousChange() {
    return this.changes.filter((first) => first < this.current).at(-1);
  }

  get nextChange() {
    return this.changes.find((first) => first > this.current);
  }

  /** @param {DiffLine} line */
  follow(line) {
    if (typeof line !== 'number') return this.goTo(line.first);
    const { cells } = this.details.rows[line];
    const side = cells[1] ? 1 : 0;
    const compilation = this.compilations[side];
    if (compilation) navigate(codeFragment(compilation, cells[side]?.offset));
  }
}
