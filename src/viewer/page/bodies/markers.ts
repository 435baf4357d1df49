/** Draws the marked bodies on the overlay, with their trails. A marker's size ranks masses and is not a radius. */
import type { Sample } from '../../sample.js';
import type { Color } from '../../draw/painter.js';
import type { Camera } from '../camera.js';

/** Points in one trail and in all together, and the bands in which a trail fades. */
const longestTrail = 1500;
const trailBudget = 24_000;
const bands = 12;

export class Markers {
  private history: { time: number; points: Float32Array }[] = [];

  clear(): void {
    this.history = [];
  }

  /** Going back in time takes the trails back too. */
  record({ time, points, marked }: Sample): void {
    const own = points.slice(0, 4 * marked.length);
    const kept = this.history.filter((past) => past.time <= time && past.points.length === own.length);
    this.history = [...kept, { time, points: own }].slice(-Math.min(longestTrail, trailBudget / marked.length));
  }

  /** `colorOf` gives nothing for a body that is hidden. */
  draw(
    pen: CanvasRenderingContext2D,
    camera: Camera,
    sample: Sample,
    trails: boolean,
    colorOf: (k: number) => Color | undefined,
  ): void {
    const { history } = this;
    const { marked, mass, points } = sample;
    const project = camera.projector();
    const heaviest = Math.max(...mass.subarray(0, marked.length));
    Object.assign(pen, { globalCompositeOperation: 'lighter', lineWidth: 1.5, lineJoin: 'round' });
    marked.forEach((_, k) => {
      const color = colorOf(k)?.join(' ');
      if (!color) return;
      for (let band = 0; trails && band < bands; band++) {
        const [from, to] = [band, band + 1].map((edge) => Math.round((edge * (history.length - 1)) / bands));
        pen.beginPath();
        for (const past of history.slice(from, to + 1)) pen.lineTo(...project(past.points, 4 * k));
        pen.strokeStyle = `rgb(${color} / ${0.75 * ((band + 1) / bands) ** 1.5})`;
        pen.stroke();
      }
      const [x, y] = project(points, 4 * k);
      if (!Number.isFinite(x + y)) return;
      const reach = 4 * (2.5 + 3.5 * Math.cbrt(mass[k] / heaviest || 0)) * (marked.length > 30 ? 0.5 : 1);
      const glow = pen.createRadialGradient(x, y, 0, x, y, reach);
      glow.addColorStop(0.1, 'white');
      for (const [at, opacity] of [
        [0.22, 1],
        [0.3, 0.3],
        [0.55, 0.08],
        [1, 0],
      ])
        glow.addColorStop(at, `rgb(${color} / ${opacity})`);
      pen.fillStyle = glow;
      pen.fillRect(x - reach, y - reach, 2 * reach, 2 * reach);
    });
  }
}
