/** Moves a camera by mouse, touch and keys. */
import type { Camera } from './camera.js';

export function attachPointers(surface: HTMLElement, camera: Camera): void {
  const held = new Map<number, PointerEvent>();
  const apart = (a: PointerEvent, b: PointerEvent): number => Math.hypot(a.x - b.x, a.y - b.y) || 1;
  surface.addEventListener('pointerdown', (event) => {
    surface.setPointerCapture(event.pointerId);
    held.set(event.pointerId, event);
  });
  for (const end of ['pointerup', 'pointercancel'] as const) {
    surface.addEventListener(end, (event) => held.delete(event.pointerId));
  }
  surface.addEventListener('pointermove', (event) => {
    const last = held.get(event.pointerId);
    if (!last) return;
    held.set(event.pointerId, event);
    const [dx, dy] = [event.x - last.x, event.y - last.y];
    const other = [...held.values()].find((pointer) => pointer !== event);
    if (other) {
      camera.pan(dx / 2, dy / 2);
      camera.zoom(apart(event, other) / apart(last, other));
    } else if (event.shiftKey || event.buttons > 1) camera.pan(dx, dy);
    else camera.orbit(dx, dy);
  });
  surface.addEventListener('contextmenu', (event) => event.preventDefault());
  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    // A pinch on a trackpad arrives as a wheel with Ctrl, in small amounts.
    const pixels = event.deltaY * (event.deltaMode > 0 ? 30 : event.ctrlKey ? 5 : 1);
    camera.zoom(Math.exp(-pixels / 600));
  };
  surface.addEventListener('wheel', onWheel, { passive: false });
}

/** `keys` holds the scene's own, by `KeyboardEvent.key`. A control that has the focus keeps the keys that it uses. */
export function attachKeys(camera: Camera, keys: ReadonlyMap<string, () => void>): void {
  addEventListener('keydown', (event) => {
    const { key, shiftKey, ctrlKey, metaKey, altKey, target } = event;
    const typing = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
    if (typing || ctrlKey || metaKey || altKey || (key === ' ' && target instanceof HTMLButtonElement)) return;
    const drag = (dx: number, dy: number) => () => (shiftKey ? camera.pan(dx, dy) : camera.orbit(dx, dy));
    const own: Record<string, () => void> = {
      ArrowLeft: drag(-20, 0),
      ArrowRight: drag(20, 0),
      ArrowUp: drag(0, -20),
      ArrowDown: drag(0, 20),
      '+': () => camera.zoom(1.25),
      '=': () => camera.zoom(1.25),
      '-': () => camera.zoom(0.8),
      '0': () => camera.reset(),
    };
    const action = keys.get(key) ?? own[key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
