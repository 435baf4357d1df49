/** The files beside the page, and files for the user to keep. */
import { RunError } from '../../errors.js';

export async function fetchData(name: string, signal?: AbortSignal): Promise<ArrayBuffer> {
  const closed = (): never => {
    throw new RunError('the connection to the server is closed, so this is the last that it sent');
  };
  const response = await fetch(`data/${name}`, { signal }).catch(closed);
  const bytes = await response.arrayBuffer().catch(closed);
  if (response.ok) return bytes;
  throw new RunError(response.status === 404 ? `data/${name} is missing` : new TextDecoder().decode(bytes));
}

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
