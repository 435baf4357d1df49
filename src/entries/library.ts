/** `virial` on any platform: simulations, models and units. */
export type { Device } from '../device/device.js';
export type { DeviceList } from '../device/discovery.js';
export { RunError, VirialError } from '../errors.js';
export { blobSource } from '../io/source.js';
export type { Smooth } from '../kernel/dual.js';
export type { Bodies, BodyFacts, BodyRanges, Cosmology } from '../nbody/bodies/bodies.js';
export type { Regime } from '../nbody/bodies/bodies.js';
export { emptyBodies } from '../nbody/bodies/bodies.js';
export type { Energy } from '../nbody/diagnostics/conserved.js';
export { convertUnits } from '../nbody/bodies/conversion.js';
export type { StructureReport } from '../nbody/diagnostics/structure.js';
export { lagrangianFractions } from '../nbody/diagnostics/lagrangian.js';
export type { Elements } from '../nbody/bodies/elements.js';
export { bodiesFromOrbits, elementsFromState, elementsOfBody, stateFromOrbit } from '../nbody/bodies/elements.js';
export type { ForceResult } from '../nbody/run/forces.js';
export { forces } from '../nbody/run/forces.js';
export type { BodyReader } from '../nbody/formats/read.js';
export { openBodies } from '../nbody/formats/read.js';
export { encodeBodies } from '../nbody/formats/write.js';
export { lawOfPotential } from '../nbody/gravity/central.js';
export type { AccelerationFunction, BodyState, PotentialFunction } from '../nbody/gravity/terms/term.js';
export type { Method } from '../nbody/integrators/method.js';
export { methods, registerMethod } from '../nbody/integrators/methods.js';
export { settleSharedStep } from '../nbody/integrators/shared-step.js';
export type { BodyEvent, EventRules, Stepper, StepperContext } from '../nbody/integrators/stepper.js';
export type { Step } from '../nbody/integrators/whole-steps.js';
export { WholeSteps } from '../nbody/integrators/whole-steps.js';
export type { BodyChanges } from '../nbody/state/revision.js';
export type { Law } from '../nbody/gravity/laws.js';
export { discGalaxy } from '../nbody/models/galaxy.js';
export { hernquist } from '../nbody/models/hernquist.js';
export { king } from '../nbody/models/king.js';
export { merger } from '../nbody/models/merger.js';
export { plummer } from '../nbody/models/plummer.js';
export { solarSystem } from '../nbody/models/solar-system.js';
export { figureEight, pythagorean } from '../nbody/models/three-body.js';
export { uniformSphere } from '../nbody/models/uniform.js';
export type { Gravity, Integrator, SimulationOptions } from '../nbody/run/options.js';
export {
  comoving,
  direct,
  hermite4,
  hermite6,
  hybrid,
  ias15,
  leapfrog,
  pm,
  rk2,
  tree,
  treepm,
  wisdomHolman,
} from '../nbody/run/options.js';
export type { Settings } from '../nbody/run/settings.js';
export { Simulation } from '../nbody/run/simulation.js';
export type { Units } from '../nbody/bodies/units.js';
export { physicalUnits, unitsNamed } from '../nbody/bodies/units.js';
export type { Halo, HaloCatalog } from '../nbody/diagnostics/halos.js';
export { findHalos } from '../nbody/diagnostics/halos.js';
export type { PowerSpectrum } from '../nbody/diagnostics/power.js';
export { powerSpectrum } from '../nbody/diagnostics/power.js';
export { cosmo } from '../nbody/models/cosmo/cosmo.js';
export { linearSpectrum } from '../nbody/models/cosmo/spectrum.js';
export { redshiftAt, scaleFactorAt } from '../nbody/space/expansion.js';
export type { EnsembleOptions, EnsembleResults } from '../nbody/ensemble/ensemble.js';
export { Ensemble } from '../nbody/ensemble/ensemble.js';
export type { SystemSummary } from '../nbody/ensemble/group.js';
export type { Scan, Systems } from '../nbody/ensemble/systems.js';
export { clones, scanned } from '../nbody/ensemble/systems.js';
export { place } from '../nbody/bodies/placement.js';
export { valueOfText } from '../nbody/bodies/quantities.js';
export type { BoundPart } from '../nbody/diagnostics/bound.js';
export { combine } from '../nbody/models/combine.js';
export { boundBodies, findBinaries, profile } from '../nbody/run/measure.js';
