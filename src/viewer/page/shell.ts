/** What every scene gets: a canvas and an overlay, a camera, a panel, keys, captions, messages and dropped files. */
import { GUI } from 'lil-gui';
import { spell } from '../wording.js';
import { Camera } from './camera.js';
import { attachPointers } from './gestures.js';
import { keyName, Keys } from './keys.js';
import { Messages } from './messages.js';
import { saveScreenshot } from './screenshot.js';
import { element, make } from './text.js';

export interface Scene {
  /** Draws on the shell's canvas, which has its size already, and in CSS pixels on the cleared overlay. */
  draw(overlay: CanvasRenderingContext2D): void;
  /** The user's length that is 1 to the camera, and the name of its unit. */
  readonly length: { readonly scale: number; readonly unit: string } | undefined;
  open(files: File[]): void;
  /** Hears a click on the picture. */
  tap?(x: number, y: number): void;
}

/** More pixels than this cost time and show nothing new. */
const mostPixels = 3e6;
/** In CSS pixels. */
const longestScaleBar = 140;

export class Shell {
  readonly canvas = element('sky') as HTMLCanvasElement;
  readonly surface = element('overlay') as HTMLCanvasElement;
  readonly camera = new Camera();
  readonly panel = new GUI({ container: element('panel'), title: 'Controls' });
  readonly keys = new Keys(this.camera);
  readonly messages = new Messages();
  scene?: Scene;
  private readonly halting = new AbortController();
  /** Fires once nothing more can be drawn. */
  readonly halted = this.halting.signal;
  private nextFrame?: Promise<void>;

  constructor() {
    attachPointers(this.surface, this.camera, (x, y) => this.scene?.tap?.(x, y));
    this.camera.onMove = () => void this.redraw();
    new ResizeObserver(() => void this.redraw()).observe(this.surface);
    // A phone, held either way.
    if (matchMedia('(max-width: 760px), (max-height: 480px)').matches) this.panel.close();

    const picker = element('picker') as HTMLInputElement;
    const open = (files?: FileList | null): void => (files?.length ? this.scene?.open([...files]) : undefined);
    picker.addEventListener('change', () => {
      open(picker.files);
      picker.value = '';
    });
    for (const kind of ['dragover', 'dragleave', 'drop'] as const) {
      addEventListener(kind, (event) => {
        event.preventDefault();
        document.body.classList.toggle('dropping', kind === 'dragover');
        if (kind === 'drop') open(event.dataTransfer?.files);
      });
    }
  }

  pickFiles(): void {
    element('picker').click();
  }

  caption(line: 'title' | 'time' | 'census' | 'method' | 'engine' | 'rates', text: string): void {
    if (element(line).textContent === text) return;
    element(line).textContent = text;
    if (line === 'title') document.title = `${text} · virial`;
  }

  /** Adds a button to the bar at the bottom, with a key that does the same. */
  button(label: string, key: string, effect: string, action: () => void): HTMLButtonElement {
    const button = make('button', label);
    button.title = `Key: ${keyName(key)}`;
    button.addEventListener('click', action);
    this.keys.add(key, effect, () => (button.hidden ? undefined : button.click()));
    return element('transport').appendChild(button);
  }

  /** Says why nothing more can be drawn, and turns off every control. */
  halt(error: unknown): void {
    this.scene = undefined;
    this.halting.abort();
    this.messages.fail('graphics', error);
    for (const control of this.panel.controllersRecursive()) control.disable();
    for (const control of element('transport').children) control.setAttribute('disabled', '');
  }

  /** Asks for a frame, and resolves once it is drawn. Nothing is drawn unless something asks. */
  redraw(): Promise<void> {
    return (this.nextFrame ??= new Promise(requestAnimationFrame)
      .then(() => {
        this.nextFrame = undefined;
        this.draw();
        this.messages.clear('drawing');
      })
      .catch((error: unknown) => this.messages.fail('drawing', error)));
  }

  private drawScaleBar(length: Scene['length']): void {
    if (!length) return;
    const perPixel = this.camera.pixel * length.scale;
    const longest = longestScaleBar * perPixel;
    const decade = 10 ** Math.floor(Math.log10(longest));
    const round = decade * ([5, 2].find((digit) => digit * decade <= longest) ?? 1);
    element('scale').textContent = `${spell(round)} ${length.unit}`.trim();
    element('scale').style.width = `${round / perPixel}px`;
  }

  private draw(): void {
    const { scene, surface } = this;
    if (!scene) return;
    const size = { width: surface.clientWidth, height: surface.clientHeight };
    this.camera.size = size;
    const fit = (canvas: HTMLCanvasElement, ratio: number): void => {
      const width = Math.max(1, Math.round(size.width * ratio));
      const height = Math.max(1, Math.round(size.height * ratio));
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    };
    fit(this.canvas, Math.min(devicePixelRatio, 2, Math.sqrt(mostPixels / (size.width * size.height))));
    fit(surface, devicePixelRatio);
    const overlay = surface.getContext('2d')!;
    overlay.reset();
    // Chromium may keep the last picture on the screen if a frame only clears the whole canvas. Clearing a part counts as drawing.
    overlay.clearRect(0, 0, 1, 1);
    overlay.scale(devicePixelRatio, devicePixelRatio);
    scene.draw(overlay);
    this.drawScaleBar(scene.length);
  }

  savePicture(name: string): void {
    if (!this.scene) return;
    this.draw();
    this.messages.clear('picture');
    saveScreenshot(name).catch((error: unknown) => this.messages.fail('picture', error));
  }
}
