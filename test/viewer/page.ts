/** The viewer's page in Chromium, as a test works it. Any error in the console fails the test. */
import { readFileSync } from 'node:fs';
import { decode } from 'fast-png';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

export const viewport = { width: 800, height: 560 };

export function pictureOf(png: Uint8Array) {
  const { data, width, height, channels } = decode(png);
  const at = (x: number, y: number) =>
    [0, 1, 2].map((k) => data[channels * (Math.round(y) * width + Math.round(x)) + k]);
  /** The mean place of the pixels whose colour passes, and their number. */
  const where = (passes: (color: number[]) => boolean) => {
    let [count, across, down] = [0, 0, 0];
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++)
        if (passes(at(x, y))) [count, across, down] = [count + 1, across + x + 0.5, down + y + 0.5];
    }
    return { count, x: across / count, y: down / count };
  };
  return { data, width, height, at, where };
}

export async function openPage(
  browser: Browser,
  url: string,
  options: BrowserContextOptions & { script?: () => void } = {},
) {
  const { script, ...context } = options;
  const page = await browser.newPage({ viewport, ...context });
  page.setDefaultTimeout(120_000);
  const errors: string[] = [];
  page.on('console', (message) => void (message.type() === 'error' && errors.push(message.text())));
  page.on('pageerror', (error) => errors.push(String(error)));
  page.on('request', (request) => void (request.url().includes(new URL(url).origin) || errors.push(request.url())));
  onTestFinished(async () => {
    const found = [...errors];
    await page.close();
    expect(found).toEqual([]);
  });
  if (script) await page.addInitScript(script);

  const frame = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  /** Waits until all that was asked for is done and drawn. */
  const settled = async () => {
    await frame();
    await page.locator('body[aria-busy=false]').waitFor({ state: 'attached' });
  };
  const text = async (selector: string) => (await page.locator(selector).first().textContent()) ?? '';
  const control = (name: string) => page.getByLabel(name, { exact: true });
  await page.goto(url);
  await settled();
  return {
    page,
    errors,
    settled,
    text,
    control,
    shows: (selector: string, pattern: RegExp | string) =>
      expect.poll(() => text(selector), { timeout: 120_000 }).toMatch(pattern),
    async press(name: string) {
      await page.getByRole('button', { name }).click();
      await settled();
    },
    async choose(name: string, option: string) {
      await control(name).selectOption({ label: option });
      await settled();
    },
    async type(name: string, value: string) {
      await control(name).fill(value);
      await control(name).press('Enter');
      await settled();
    },
    async drop(name: string, content: string | Uint8Array) {
      await page.evaluate(
        ([fileName, bytes]) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([Uint8Array.from(bytes)], fileName));
          document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
        },
        [name, [...Buffer.from(content)]] as const,
      );
      await settled();
    },
    async download(button: string) {
      const [file] = await Promise.all([
        page.waitForEvent('download'),
        page.getByRole('button', { name: button }).click(),
      ]);
      return readFileSync(await file.path());
    },
    /** The canvases alone. */
    async sky() {
      await settled();
      return pictureOf(await page.screenshot({ style: 'header, footer, aside, #message { opacity: 0 }' }));
    },
    /** CSS pixels to a unit of length, by the scale bar. */
    async scale() {
      return (await page.locator('#scale').boundingBox())!.width / parseFloat(await text('#scale'));
    },
  };
}
