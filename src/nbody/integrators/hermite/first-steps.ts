/** The bodies' first steps. Ratios of derivatives are zero or infinite in symmetric starts; the pairs' own time scales never are. */
import type { Scope } from '../../../device/scope.js';
import { Uint64, input, kernel, loopWhile, select, square, u32, variable, when } from '../../../kernel/index.js';
import { directField } from '../../gravity/direct/direct.js';
import { gridOver } from '../../gravity/solver.js';
import { noteFault } from '../stepper.js';
import type { HermiteBodies } from './body.js';
import { cells, deepestLevel, stepOf } from './clock.js';
import { evaluatedCount } from './scheme.js';

/** The first step is eta over this, in units of the time in which a body's force can change. It soon doubles. */
export const firstStepMargin = 16;

/** A function that queues the choice of every body's level. Its buffers belong to `scope`. */
export function firstSteps(bodies: HermiteBodies, scope: Scope): () => Promise<void> {
  const { forces } = bodies;
  const { system, terms } = forces;
  const { rough } = terms;
  const scales = directField({ ...forces, system: { ...system, scope } }, ['tide', 'shear']);
  const parameters = { ...bodies.parameters, scales: input(scales.values.type) };
  const chooseLevel = kernel('hermiteFirstStep', parameters, (args, { id }) => {
    when(id.lt(args.n), () => {
      const level = variable(u32(0), 'level');
      if (!terms.isEmpty) {
        const series = bodies.seriesOf(args, id).slice(0, 2 + evaluatedCount(bodies.order));
        const moment = bodies.momentAt(args, id, { whole: u32(0), fraction: Uint64.from(0) });
        const rates = terms.roughRates(series, moment, evaluatedCount(bodies.order));
        bodies.lookAhead(args, { series, rates, moment }, level);
        level.increase(Math.log2(firstStepMargin));
      }
      const [tide, shear] = args.scales.at(id).map(rough);
      // In a contact binary the shear overflows float32. The tide alone then tells its pace.
      const frequencySquared = tide.add(select(shear.lt(3e38), shear, 0).div(select(tide.gt(0), tide, 1)));
      const overshoot = frequencySquared.mul(square(rough(args.dt).mul(firstStepMargin / bodies.eta)));
      loopWhile(
        () =>
          overshoot
            .mul(square(rough(stepOf(level))))
            .gt(1)
            .and(level.le(deepestLevel)),
        () => level.increase(1),
      );
      noteFault(args.clock, level.gt(deepestLevel), u32(0), id);
      args.levels.set(id, level);
      args.clock.atomic('max', cells.banks + cells.deepest, level);
    });
  });
  return async () => {
    await scales.evaluate();
    system.device.launch(chooseLevel, gridOver(system.n), { ...bodies.state, scales: scales.values });
  };
}
