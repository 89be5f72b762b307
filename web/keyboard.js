// Runs the keys of the view in sight, and lists them on request.

import { button, el, fill, set, targetOf } from './dom.js';

/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowUp: '↑', ArrowDown: '↓', ArrowLeft: '←', ArrowRight: '→', Escape: 'Esc' };

/** @type {(heading: string, bindings: KeyBinding[]) => Child} */
const keySection = (heading, bindings) =>
  bindings.length > 0 &&
  el('section', el('h3', heading), el('dl', bindings.filter(({ help }) => help).map(({ keys, help }) =>
    [el('dt', keys.map((key) => el('kbd', KEY_NAMES[key] ?? key))), el('dd', help)])));

export class Keyboard {
  /** @param {KeyBinding[]} everywhere */
  constructor(everywhere) {
    this.everywhere = [...everywhere, { keys: ['?'], help: 'this help', run: () => this.showHelp() }];
    /** @type {KeyBinding[]} */
    this.here = [];
    this.dialog = /** @type {HTMLDialogElement} */ (set(el('dialog.help'), { 'aria-label': 'Keys' }));
    this.dialog.addEventListener('click', (event) => event.target === this.dialog && this.dialog.close());
    addEventListener('keydown', (event) => this.handle(event));
  }

  showHelp() {
    const heading = el('.subject', el('h2', 'Keys'), el('.spacer'), button('Close', 'Close (Esc)', () => this.dialog.close()));
    fill(this.dialog, heading, el('.columns', keySection('This view', this.here), keySection('Everywhere', this.everywhere)));
    this.dialog.showModal();
  }

  /** @param {KeyboardEvent} event */
  handle(event) {
    const isTyped = event.key.length === 1 && event.getModifierState('AltGraph');
    if (this.dialog.open || event.isComposing || (!isTyped && (event.ctrlKey || event.metaKey || event.altKey))) return;
    const input = targetOf(event, 'input');
    if (input) {
      if (['Enter', 'Escape', 'ArrowDown'].includes(event.key)) setTimeout(() => input.blur());
      return;
    }
    if (event.key === 'Enter' && targetOf(event, 'a, button')?.matches(':focus-visible')) return;
    const binding = [...this.here, ...this.everywhere].find(({ keys }) => keys.includes(event.key));
    if (!binding) return;
    event.preventDefault();
    // Enter now belongs to the view, not to the button that was last clicked.
    targetOf(event, 'a, button')?.blur();
    binding.run();
  }
}
