// A compilation's instructions, with heat, arrows, loops, folds and source.

import { drawArrows } from './arrows.js';
import { button, el, fill, set, targetOf } from './dom.js';
import { eventCells, eventHeadings } from './events.js';
import { OpenFolds } from './folds.js';
import { formatCost, formatCount, formatPercent, formatShare, maxOf, meter } from './format.js';
import { RowList } from './list.js';
import { calleeLink, instructionText, labelOf, lightRegisters, placeOf } from './operands.js';
import { codeFragment, navigate, remember, routeNumber, routeText } from './route.js';
import { SearchBox } from './search.js';
import { SourcePane } from './source_pane.js';

const LISTING_ROW_PIXELS = 20;
const MAX_CODE_COLUMNS = 46;

/** @param {ListingRow} row */
const instructionOf = (row) => (typeof row === 'number' ? row : row.instruction);

/**
 * @param {ListingRow} row
 * @returns {row is RemarkRow & { kind: 'fold', count: number }}
 */
const isFold = (row) => typeof row !== 'number' && row.kind === 'fold';

/**
 * Links from other views know only an offset.
 * @param {Code} code
 */
function routedInstruction({ instructions }) {
  const offset = routeNumber('offset');
  const atOffset = instructions.findIndex((one) => one.offset === offset);
  return routeNumber('instruction') ?? (atOffset < 0 ? null : atOffset);
}

export class Listing {
  /**
   * @param {import('./data.js').Profile} profile
   * @param {Code} code
   * @param {boolean} unfolded
   */
  constructor(profile, code, unfolded) {
    this.profile = profile;
    this.code = code;
    this.events = profile.data.other_events;
    this.folds = new OpenFolds(unfolded);
    this.showsSource = !routeText('source');
    const inlined = routeNumber('inlined');
    /** The instructions of the inlined function that was asked for. */
    this.marked = new Set([...code.instructions.keys()].filter((index) => (inlined == null ? code.instructions[index].marked : code.instructions[index].inlined?.includes(inlined))));
    /** @type {Set<number>} The instructions of the source line that is pointed at or chosen. */
    this.linked = new Set();
    this.source = new SourcePane(code, { chosen: (line) => this.goToLine(line), pointed: (line) => this.lightLine(line ?? this.chosenLine) });
    /** @type {number | undefined} */
    this.chosenLine = undefined;
    this.current = Math.min(routedInstruction(code) ?? this.hottestOf([...this.marked]) ?? code.hottest ?? 0, code.instructions.length - 1);
    this.hottest = maxOf(code.instructions, (one) => one.percent);
    this.hasCounts = code.instructions.some((one) => one.executions);
    /** @type {Block[]} By instruction. */
    this.blockOf = code.blocks.flatMap((block) => Array(block.count).fill(block));
    /** @type {Map<number, number>} */
    this.rowOf = new Map();
    this.arrows = el('.arrow-layer');
    this.search = new SearchBox('Find an instruction', () => this.find(0));
    this.status = set(el('span.status'), { role: 'status' });
    /** @type {RowList<ListingRow>} */
    this.list = new RowList({
      name: 'listing',
      rowHeight: LISTING_ROW_PIXELS,
      header: el('', el('.heat', 'Share %'), this.costCell('ns/op'), el('.samples', 'Samples'), eventHeadings(this.events),
        this.hasCounts && el('.executions', 'Executed'), el('.offset', 'Offset'), el('.gutter'), el('.label'), el('.text', 'Instruction')),
      draw: (row, index) => (typeof row === 'number' ? this.drawInstruction(row, index) : this.drawRemark(row)),
      moved: (row) => this.noteCursor(instructionOf(row)),
      open: (row) => this.follow(row),
    });
    this.list.body.append(this.arrows);
    this.list.body.addEventListener('click', (event) => {
      const jump = targetOf(event, '.jump')?.dataset.jump;
      if (jump) this.goTo(Number(jump));
    });
    this.list.body.addEventListener('mouseover', (event) => this.source.light(Number(targetOf(event, '.instruction')?.dataset.instruction ?? this.current)));
    this.list.body.addEventListener('mouseleave', () => this.source.light(this.current));
    const columns = maxOf(code.instructions, (one) => Math.max(one.mnemonic.length, 6) + 1 + one.operands.length);
    set(this.list.element, { '--code-columns': Math.min(columns, MAX_CODE_COLUMNS) });
    lightRegisters(this.list.element);
  }

  /** @param {number[]} indices */
  hottestOf(indices) {
    const heatOf = (/** @type {number} */ index) => this.code.instructions[index].percent ?? 0;
    return indices.length ? indices.reduce((best, index) => (heatOf(index) > heatOf(best) ? index : best)) : undefined;
  }

  /** @param {number | undefined} line */
  lightLine(line) {
    this.linked = new Set(this.code.lines[line ?? -1]?.instructions);
    for (const row of this.list.drawn.values()) row.classList.toggle('linked', this.linked.has(Number(row.dataset.instruction)));
  }

  /** @param {number} line */
  goToLine(line) {
    const top = this.source.list.element.scrollTop;
    this.goTo(this.hottestOf(this.code.lines[line].instructions ?? []));
    // The instruction may have been inlined from another line, but the user chose this one.
    this.source.list.element.scrollTop = top;
    this.followInSource(line);
  }

  /** Brings the source to the cursor. */
  followInSource(line = this.code.instructions[this.current].line) {
    this.chosenLine = line;
    this.source.show(line);
    this.source.light(this.current);
    this.lightLine(line);
  }

  /** @param {string} text */
  costCell(text) {
    return !!this.code.ns_per_op && el('.executions', text);
  }

  visibleRows() {
    const { rows, unfolded_rows: unfolded = rows } = this.code;
    const inside = (/** @type {number} */ first, /** @type {number} */ count) =>
      unfolded.filter((row) => instructionOf(row) >= first && instructionOf(row) < first + count);
    const all = this.folds.all
      ? unfolded
      : rows.flatMap((row) => (isFold(row) && this.folds.has(row.instruction) ? inside(row.instruction, row.count) : [row]));
    return this.showsSource ? all : all.filter((row) => typeof row === 'number' || row.kind !== 'source');
  }

  layOut() {
    const rows = this.visibleRows();
    this.rowOf = new Map(rows.flatMap((row, index) => (typeof row === 'number' ? [[row, index]] : [])));
    const { arrows, unfolded_arrows: unfolded = arrows } = this.code;
    const isUnfolded = this.folds.all || this.code.rows.some((row) => isFold(row) && this.folds.has(row.instruction));
    const { width, element } = drawArrows(isUnfolded ? unfolded : arrows, this.rowOf, rows.length, LISTING_ROW_PIXELS);
    set(this.list.element, { '--gutter': `${width}px`, '--counts': Number(this.hasCounts) + Number(!!this.code.ns_per_op), '--events': this.events.length });
    fill(this.arrows, element);
    this.list.setRows(rows);
  }

  /** @param {number} instruction */
  foldAround(instruction) {
    return this.list.rows.filter(isFold).find((fold) => instruction >= fold.instruction && instruction < fold.instruction + fold.count);
  }

  /** Lays out again, with the cursor on its instruction or the fold around it. */
  refresh() {
    this.layOut();
    const fold = this.foldAround(this.current);
    this.list.centre(fold ? this.list.rows.indexOf(fold) : this.rowOf.get(this.current) ?? 0);
    this.lightArrows();
    this.followInSource();
  }

  /** @param {number} instruction */
  noteCursor(instruction) {
    this.current = instruction;
    remember({ instruction, offset: null });
    this.lightArrows();
    this.followInSource();
  }

  lightArrows() {
    for (const path of this.arrows.querySelectorAll('.active')) path.classList.remove('active');
    for (const path of this.arrows.querySelectorAll(`[data-rows~="${this.list.cursor}"]`)) path.classList.add('active');
  }

  /** @param {number} instruction */
  unfold(instruction) {
    const fold = this.foldAround(instruction);
    if (!fold) return;
    this.folds.open(fold.instruction);
    this.layOut();
  }

  /** @param {number | undefined} instruction */
  goTo(instruction) {
    if (instruction == null) return;
    this.unfold(instruction);
    this.list.moveTo(this.rowOf.get(instruction) ?? -1);
  }

  start() {
    this.layOut();
    this.source.start();
    if (routedInstruction(this.code) != null || this.marked.size) this.unfold(this.current);
    this.refresh();
  }

  /** @param {ListingRow} row */
  follow(row) {
    if (isFold(row)) return this.goTo(row.instruction);
    const { callee } = typeof row === 'number' ? this.code.instructions[row] : row;
    const compilation = this.profile.compilations.get(callee ?? -1);
    if (compilation) navigate(codeFragment(compilation));
    else if (typeof row === 'number') this.goTo(this.code.instructions[row].jump);
  }

  /**
   * Steps through the sampled instructions from the hottest down.
   * @param {number} step
   */
  goToHot(step) {
    const { instructions } = this.code;
    const heatOf = (/** @type {number} */ index) => instructions[index].percent ?? 0;
    const ranked = [...instructions.keys()].filter(heatOf).sort((a, b) => heatOf(b) - heatOf(a));
    this.goTo(ranked[Math.max(ranked.indexOf(this.current) + step, 0)]);
  }

  /**
   * Goes to the next match, starting this far after the cursor.
   * @param {number} skipped
   */
  find(skipped) {
    if (this.search.isEmpty) return fill(this.status);
    const matches = this.search.matcher();
    const { instructions } = this.code;
    const found = [...instructions.keys()].filter((index) => {
      const { mnemonic, operands, remark = '' } = instructions[index];
      return matches(`${placeOf(this.code, index)} ${mnemonic} ${operands} ${remark}`);
    });
    const next = Math.max(found.findIndex((index) => index >= this.current + skipped), 0);
    fill(this.status, found.length ? `${formatCount(next + 1)} of ${formatCount(found.length)}` : el('span.ending', 'Nothing matches'));
    this.goTo(found[next]);
  }

  /**
   * @param {number} index
   * @param {number} row
   */
  drawInstruction(index, row) {
    const instruction = this.code.instructions[index];
    const { percent, samples, executions, remark = '', target, callee, position, blamed_for: blamedFor } = instruction;
    const block = this.blockOf[index];
    const above = this.list.rows[row - 1];
    const isNewPosition = typeof above !== 'number' || this.code.instructions[above].position !== position;
    const remarks = target && remark.startsWith(target) ? [calleeLink(this.profile, callee, target), remark.slice(target.length)] : remark;
    const blame = blamedFor != null && `likely cause of the ${formatPercent(this.code.instructions[blamedFor].percent)}`;
    const element = el(block.throws || instruction.padding ? '.instruction.cold' : '.instruction',
      el('.heat', meter(formatShare(percent), percent, this.hottest)),
      this.costCell(formatCost(this.code, percent)),
      el('.samples', samples ? formatCount(samples) : ''),
      eventCells(this.events, instruction.events),
      this.hasCounts && el('.executions', executions),
      el('.offset', placeOf(this.code, index)),
      el('.gutter'),
      el('.label', labelOf(instruction), this.marked.has(index) && el('span.inlined-mark', '+')),
      el('.text', instructionText(this.profile, this.code, instruction)),
      set(el('.remark.clip', instruction.probes && el('span.probe', instruction.probes), blame && el('span.blame', blame), remarks), { title: remark || null }),
      isNewPosition && position && set(el('.position.clip', position), { title: position }));
    element.classList.toggle('linked', this.linked.has(index));
    return set(element, { 'data-instruction': index, '--heat': (percent ?? 0) / (this.hottest || 1), '--depth': this.depthAt(index) });
  }

  /** @param {number} instruction */
  depthAt(instruction) {
    return this.code.loops[this.blockOf[instruction].loop ?? -1]?.depth ?? 0;
  }

  /** @param {RemarkRow} row */
  drawRemark(row) {
    const { kind, text = '', percent, callee, instruction } = row;
    /** @type {Child} */
    let content = text;
    if (kind === 'fold') content = set(button(text, 'Unfold', () => queueMicrotask(() => this.goTo(instruction))), { tabindex: -1 });
    if (kind === 'callee') content = calleeLink(this.profile, callee, text);
    const element = el(`.${kind}-row`, el('.heat', meter(formatShare(percent), 0, 0)), this.costCell(formatCost(this.code, percent)),
      el('.samples'), eventCells(this.events, row.events), this.hasCounts && el('.executions'),
      el('.offset'), el('.gutter'), set(el('.aside.clip', content), { title: text }));
    return set(element, { '--depth': kind === 'fold' ? 0 : this.depthAt(instruction) });
  }

  /** @returns {KeyBinding[]} */
  keys() {
    return [
      ...this.list.keys('follow a call or jump, or unfold'),
      { keys: ['H'], help: 'hottest instruction', run: () => this.goTo(this.code.hottest) },
      { keys: ['.'], help: 'next hottest', run: () => this.goToHot(1) },
      { keys: [','], help: 'previous hottest', run: () => this.goToHot(-1) },
      this.search.key,
      { keys: ['n'], help: 'next match', run: () => this.find(1) },
    ];
  }
}
