// Which folds are open: "all" in the URL, or the first row or instruction of each.

import { remember, routeText } from './route.js';

export class OpenFolds {
  /** @param {boolean} allAtFirst */
  constructor(allAtFirst) {
    const text = routeText('open');
    this.all = text ? text === 'all' : allAtFirst;
    this.some = new Set(text.split('.').filter((part) => /^\d+$/.test(part)).map(Number));
    this.allAtFirst = allAtFirst;
  }

  /** @param {number} first */
  has(first) {
    return this.all || this.some.has(first);
  }

  /** @param {number} first */
  open(first) {
    this.some.add(first);
    remember({ open: [...this.some].join('.') });
  }

  toggleAll() {
    this.all = !this.all;
    this.some.clear();
    remember({ open: this.all === this.allAtFirst ? null : this.all ? 'all' : 'none' });
  }
}
