/** Numbers as the page shows them, and elements that hold text. Nothing in the page is ever parsed as HTML. */

/** With an exponent where that is shorter. */
export function spell(value: number, digits = 3): string {
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e5);
  return plain ? String(rounded) : rounded.toExponential().replace('e+', 'e');
}

export const counted = (count: number): string => count.toLocaleString('en');

export const element = (id: string): HTMLElement => document.getElementById(id)!;

export function make<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, text = ''): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), { textContent: text });
}
