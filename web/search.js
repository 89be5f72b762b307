// A search box whose text is kept in the URL.

import { el, set } from './dom.js';
import { remember, routeText } from './route.js';

export class SearchBox {
  /**
   * @param {string} placeholder
   * @param {() => void} changed
   */
  constructor(placeholder, changed) {
    const attributes = { type: 'search', placeholder, 'aria-label': placeholder, spellcheck: 'false' };
    this.element = /** @type {HTMLInputElement} */ (set(el('input'), attributes));
    this.element.value = routeText('search');
    this.element.addEventListener('input', () => {
      remember({ search: this.element.value, row: null });
      changed();
    });
    /** @type {KeyBinding} */
    this.key = { keys: ['/'], help: 'search', run: () => this.element.select() };
  }

  get isEmpty() {
    return !this.element.value.trim();
  }

  /** A test for texts that hold every word, in any case. */
  matcher() {
    const words = this.element.value.toLowerCase().split(/\s+/).filter(Boolean);
    return (/** @type {string} */ text) => {
      const lower = text.toLowerCase();
      return words.every((word) => lower.includes(word));
    };
  }
}
