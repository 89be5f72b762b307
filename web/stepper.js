// Buttons and keys for the previous and the next of something.

import { button, el, set } from './dom.js';

/**
 * @param {string} noun
 * @param {Child} position
 * @param {[keys: string[], go: (() => void) | undefined][]} ways Back, then forth.
 */
export function stepper(noun, position, ways) {
  const names = ['Previous', 'Next'];
  const keys = ways.map(([letters, go], index) => ({ keys: letters, help: `${names[index].toLowerCase()} ${noun}`, run: () => go?.() }));
  const [previous, next] = keys.map(({ keys: [letter], run }, index) => {
    const control = button(index ? 'Next ›' : '‹ Previous', `${names[index]} ${noun} (${letter})`, run);
    control.disabled = !ways[index][1];
    return set(control, { 'aria-label': `${names[index]} ${noun}` });
  });
  return { element: el('.segments.stepper', previous, el('span.position', position), next), keys };
}
