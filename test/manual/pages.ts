/** The pages of the manual, with their fenced blocks and the code in their sentences. */
import { readFileSync, readdirSync } from 'node:fs';

export const pages = [
  'README.md',
  ...readdirSync('docs', { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name.replaceAll('\\', '/')}`)
    .sort(),
];

export const textOf = (path: string) => readFileSync(path, 'utf8').replaceAll('\r\n', '\n');

export interface Block {
  language: string;
  text: string;
  /** The name in a sentence before it such as "Save this as `planets.csv`:". */
  file?: string;
}

export function blocksOf(page: string): Block[] {
  const fence = /(?:[Ss]ave\s+\w+\s+as\s+`(\S+)`:\n\n)?^( *)```(\w*)\n(.*?)^\2```$/gms;
  return [...textOf(page).matchAll(fence)].map(([, file, , language, text]) => ({ language, text, file }));
}

/** The commands of a shell block, less its comments. A script is one command. */
export function commandsOf(text: string): string[] {
  if (text.startsWith('#!')) return [text];
  const lines = text.replace(/\\\n\s*/g, '').split('\n');
  return lines.map((line) => line.replace(/(^|\s+)# .*/, '').trim()).filter(Boolean);
}

/** The code in a page's sentences and tables, each text once. */
export function spansOf(page: string): string[] {
  const prose = textOf(page).replace(/^ *```.*?^ *```/gms, '');
  return [...new Set([...prose.matchAll(/`(.*?)`/gs)].map(([, span]) => span.replace(/\s+/g, ' ')))];
}
