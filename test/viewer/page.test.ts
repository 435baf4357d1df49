// @module-tag slow
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { preview } from 'vite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readBodies } from '../../src/nbody/formats/files.js';
import { hasChromium } from '../browser.js';
import { scratch, virial } from '../support.js';
import { clumps, file } from './inputs.js';
import { isLit, middle, pictureOf, useBrowser, type View } from './page.js';
import { serving } from './serving.js';

const isBlue = ([red, , blue]: number[]) => blue > 150 && blue > red + 25;
const isOrange = ([red, , blue]: number[]) => red > 150 && red > blue + 25;

/** The bulge's place less the disc's, measured in the picture with its scale bar. */
async function expectSeparation(view: View, x: number, y: number) {
  const sky = await view.sky();
  const [disc, bulge, scale] = [sky.where(isBlue), sky.where(isOrange), await view.scale()];
  expect(Math.hypot(bulge.x - disc.x - x * scale, disc.y - bulge.y - y * scale)).toBeLessThan(2);
}

describe.runIf(hasChromium)('with WebGPU', () => {
  const open = useBrowser({ webgpu: true });

  test('a simulation is drawn from its own buffers, stepped and saved, until the device is lost', async () => {
    const { url } = await serving(
      'view',
      file('<b>two.csv', clumps()),
      '--dt',
      '0.25',
      '--softening',
      '0.1',
      '--units',
      'cluster',
    );
    const script = () => {
      const { requestDevice } = GPUAdapter.prototype;
      GPUAdapter.prototype.requestDevice = async function (options) {
        return (globalThis.gpuDevice = await requestDevice.call(this, options));
      };
    };
    const view = await open(`${url}?device=webgpu&paused=true`, { script });
    expect(await view.text('#title')).toBe('<b>two.csv');
    expect(await view.text('#engine')).toMatch(/computed with WebGPU.*drawn from the same buffers/);
    expect(await view.text('#scale')).toMatch(/^\d pc$/);
    await expectSeparation(view, 6, 2);

    await view.press('Step');
    expect(await view.text('#time')).toBe('t = 0.250 Myr');
    await expectSeparation(view, 6, 1.5);
    await view.press('Files');
    const saved = await readBodies(file('saved.txt', String(await view.download('Save snapshot as text'))));
    expect([saved.n, saved.time, saved.units?.name]).toEqual([288, 0.25, 'cluster']);
    expect(saved.position[1]).toBeCloseTo(-1 - 5.5 / 40 + 0.25, 9);
    expect(pictureOf(await view.download('Save picture')).where(isOrange).count).toBeGreaterThan(50);

    await view.page.evaluate(() => globalThis.gpuDevice.destroy());
    await view.shows('#message', 'the WebGPU device was lost');
    for (const name of ['Play', 'Step', 'Reset']) expect(await view.button(name).isDisabled()).toBe(true);
  });

  test("a simulation's own buffers are drawn in the user's frame, and coloured by the speeds there", async () => {
    const { url } = await serving(
      'view',
      file('two.csv', clumps(0, 1.5)),
      '--G',
      '1',
      '--dt',
      '0.5',
      '--softening',
      '0.1',
    );
    const view = await open(`${url}?device=webgpu&paused=true`);
    const before = (await view.sky()).where(isBlue);
    await view.press('Step');
    const after = (await view.sky()).where(isBlue);
    expect(Math.hypot(after.x - before.x, before.y - after.y - 1.25 * (await view.scale()))).toBeLessThan(1);
    // The disc's speed is 2.5 and the bulge's 0.5, though they are equal about their middle.
    await view.choose('colour', 'speed');
    const sky = await view.sky();
    expect([sky.where(isBlue).x < middle.x, sky.where(isOrange).x > middle.x]).toEqual([true, true]);
  });

  test('a series follows its slider, and looks the same in WebGL2', async () => {
    const folder = scratch();
    for (const k of [0, 1, 2]) file(`snapshot_000${k}.csv`, clumps(k), folder);
    file('times.csv', 'file,time\nsnapshot_0000.csv,0\nsnapshot_0001.csv,1.5\nsnapshot_0002.csv,3\n', folder);
    const { url } = await serving('view', folder);
    const view = await open(`${url}?paused=true`);
    await expectSeparation(view, 6, 2);
    const script = () => delete Navigator.prototype.gpu;
    const plain = await open(`${url}?paused=true`, { script });
    expect(await plain.text('#engine')).toContain('WebGL2');
    const [one, other] = [await view.sky(), await plain.sky()];
    const differences = [isBlue, isOrange, isLit].map((passes) => [one.where(passes), other.where(passes)]);
    for (const [a, b] of differences) {
      expect(Math.abs(a.count / b.count - 1)).toBeLessThan(0.05);
      expect(Math.hypot(a.x - b.x, a.y - b.y)).toBeLessThan(2);
    }

    await view.control('Snapshot').fill('2');
    await view.shows('#time', 't = 3.000');
    await expectSeparation(view, 6, 0);
    await view.press('Reset');
    await view.press('Play');
    await view.shows('#time', /t = (1.5|3.0)/);
    await view.press('Pause');
    view.allowFailedRequests();
    rmSync(join(folder, 'snapshot_0001.csv'));
    await view.control('Snapshot').fill('0');
    await view.settled();
    await view.control('Snapshot').fill('1');
    await view.shows('#message', 'snapshot_0001.csv');
    expect(await view.control('Snapshot').inputValue()).toBe('0');
    await view.control('Snapshot').fill('2');
    await view.page.locator('#message').waitFor({ state: 'hidden' });
  });

  test('a native run streams to the page, which says when it has ended', async () => {
    const { url, stop } = await serving(
      'view',
      '--model',
      'plummer',
      '--n',
      '1000',
      '--dt',
      '0.01',
      '--threads',
      '1',
      '--device',
      'cpu',
    );
    const view = await open(url);
    expect(await view.text('#engine')).toMatch(/computed on .*\(cpu\)/);
    await view.shows('#rates', 'pairs/s');
    const [steps, pairs] = (await view.text('#rates')).split('; ').map(parseFloat);
    expect(Math.abs(pairs / steps / 1e6 - 1)).toBeLessThan(0.01);
    await view.shows('#curves', /energy error \d/);
    await view.press('Pause');
    const { x, y } = (await view.sky()).where(isLit);
    expect(Math.hypot(x - middle.x, y - middle.y)).toBeLessThan(60);
    expect(await stop()).toBe(0);
    await view.shows('#message', 'the run has ended');
  });
});

describe.runIf(hasChromium)('without WebGPU', () => {
  const open = useBrowser();

  test('a static export computes on the CPU, obeys its controls, and keeps them in its address', async () => {
    const root = scratch();
    expect(virial('view', '--model', 'figure-eight', '--export', join(root, 'sub')).status).toBe(0);
    const server = await preview({
      configFile: false,
      appType: 'mpa',
      build: { outDir: root },
      preview: { host: '127.0.0.1', port: 0 },
    });
    onTestFinished(() => server.close());
    const view = await open(`${server.resolvedUrls!.local[0]}sub/?paused=true&pace=4`);
    expect(await view.text('#engine')).toMatch(/CPU; drawn with WebGL2, since this browser has no WebGPU/);
    const markers = (await view.sky()).where(isLit).count;
    await view.press('Play');
    await view.shows('#time', /t = [1-9]/);
    await view.press('Pause');
    expect(Number(/energy error (\S+)/.exec(await view.text('#curves p'))![1])).toBeLessThan(1e-4);
    expect((await view.sky()).where(isLit).count).toBeGreaterThan(markers + 300);
    await view.control('trails').uncheck();
    await view.choose('follow', 'body 1');
    const followed = await view.sky();
    expect(followed.where(isLit).count).toBeLessThan(markers + 100);
    expect(followed.at(middle.x, middle.y)).toEqual([255, 255, 255]);
    await view.press('Reset');
    expect(await view.text('#time')).toBe('t = 0.000');

    await view.choose('model', 'plummer');
    await view.type('bodies', '500');
    await view.choose('integrator', 'rk2');
    await view.choose('gravity', 'direct');
    await view.type('step', '0.125');
    await view.type('softening', '0.3');
    await view.choose('colour', 'speed');
    await view.page.waitForURL(/color=speed/);
    await view.page.reload();
    await view.press('Step');
    expect(await view.text('header')).toMatch(
      /plummer\s+t = 0.125\s+500 bodies.*\s+rk2, dt 0.125, direct, softening 0.3/,
    );
    expect(await view.text('#legend')).toContain('speed');
  });

  test('mouse and keys move the camera', async () => {
    const { url } = await serving('view', file('two.csv', clumps()), '--G', '1', '--dt', '1', '--softening', '0.1');
    const view = await open(`${url}?paused=true&color=<b>`);
    expect(await view.text('#message')).toContain('color=<b>');
    const { mouse, keyboard } = view.page;
    const drag = async (dx: number, dy: number, button: 'left' | 'right') => {
      await mouse.move(300, 200);
      await mouse.down({ button });
      await mouse.move(300 + dx, 200 + dy);
      await mouse.up({ button });
    };
    const [before, scale] = [(await view.sky()).where(isBlue), await view.scale()];
    await drag(40, -30, 'right');
    const after = (await view.sky()).where(isBlue);
    expect(Math.hypot(after.x - before.x - 40, after.y - before.y + 30)).toBeLessThan(1);
    // A radian is 160 pixels.
    await drag(80, 0, 'left');
    await expectSeparation(view, 6 * Math.cos(0.5) - 2 * Math.sin(0.5), 6 * Math.sin(0.5) + 2 * Math.cos(0.5));
    await keyboard.press('0');
    for (let press = 0; press < 8; press++) await keyboard.press('ArrowUp');
    await mouse.wheel(0, 300);
    await expect.poll(async () => (await view.scale()) / scale).toBeCloseTo(Math.exp(-0.5), 2);
    await expectSeparation(view, 6, 2 * Math.cos(1));

    const bulge = (await view.sky()).where(isOrange);
    await mouse.dblclick(bulge.x - 15, bulge.y + 10);
    const centred = (await view.sky()).where(isOrange);
    expect(Math.hypot(centred.x - middle.x, centred.y - middle.y)).toBeLessThan(3);
    await view.control('bulge').uncheck();
    expect((await view.sky()).where(isOrange).count).toBe(0);
    expect(await view.text('#census')).toContain('bulge not shown');
  });

  test('a phone gets the whole page, and pinches to zoom', async () => {
    const { url } = await serving('view', '--model', 'plummer', '--n', '300');
    const view = await open(`${url}?paused=true`, {
      viewport: { width: 360, height: 640 },
      hasTouch: true,
      isMobile: true,
    });
    await view.press('Step');
    for (const part of ['header', '#panel', '#transport', '#curves', '#scale']) {
      const { x, y, width, height } = (await view.page.locator(part).boundingBox())!;
      expect([part, x >= 0 && y >= 0 && x + width <= 360 && y + height <= 640]).toEqual([part, true]);
    }
    const [scale, session] = [await view.scale(), await view.page.context().newCDPSession(view.page)];
    const fingers = (apart: number) => [-1, 1].map((side) => ({ x: 180 + side * apart, y: 300, id: side + 1 }));
    await session.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: fingers(40) });
    await session.send('Input.dispatchTouchEvent', { type: 'touchMove', touchPoints: fingers(120) });
    await expect.poll(async () => (await view.scale()) / scale).toBeCloseTo(3, 1);
  });

  test('the markers of a few bodies go when a crowd takes their place', async () => {
    const view = await open(`${(await serving('view', '--model', 'pythagorean')).url}?paused=true`);
    await view.press('Files');
    // Whether a browser shows an emptied canvas depends on its timing.
    for (let round = 0; round < 5; round++) {
      await view.drop('pair.csv', 'mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n1e-3,1,0,0,0,1,0\n');
      await view.press('Step');
      await view.drop('clumps.csv', clumps());
      await view.choose('units', 'nbody');
      await expectSeparation(view, 6, 2);
    }
  });

  test('a dropped file is run, and a bad one costs only a message', async () => {
    const hdf5 = join(scratch(), 'planets.hdf5');
    expect(virial('make', 'solar-system', '--out', hdf5).status).toBe(0);
    const view = await open(`${(await serving('view', '--model', 'pythagorean')).url}?paused=true`);
    await view.drop('planets.hdf5', readFileSync(hdf5));
    expect(await view.text('header')).toMatch(/planets.hdf5\s+t = 0.000 yr\s+9 bodies/);
    await view.press('Files');
    const copy = join(scratch(), 'copy.hdf5');
    writeFileSync(copy, await view.download('Save snapshot as HDF5'));
    expect((await readBodies(copy)).mass).toEqual((await readBodies(hdf5)).mass);

    const name = '<img src=x onerror=alert(1)>.csv';
    await view.drop(name, 'mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n1,oops,0,0,0,0,0\n');
    expect(await view.text('#message')).toContain(`${name}, line 3`);
    await view.press('Step');
    expect(await view.text('header')).toMatch(/planets.hdf5\s+t = 0.0*[1-9]/);
    await view.drop(name, clumps());
    expect(await view.text('#message span')).toMatch(/does not state its units.*name them with Files ▸ units$/);
    await view.choose('units', 'nbody');
    expect(await view.text('#title')).toBe(name);
    expect(await view.page.locator('img').count()).toBe(0);
    await expectSeparation(view, 6, 2);

    await view.page.evaluate(() =>
      document.querySelector('canvas')!.getContext('webgl2')!.getExtension('WEBGL_lose_context')!.loseContext(),
    );
    await view.shows('#message', 'the WebGL2 context was lost');
  });
});
