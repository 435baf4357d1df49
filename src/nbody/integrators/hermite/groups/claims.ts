/**
 * Which watched body is reviewed with which neighbours. Each claims itself and its partners, and of rival claims the
 * strongest wins. A claimant gets its partners in order, up to the first that it has lost. So no two reviews share a star.
 */
import type { Bool, F64, U32 } from '../../../../kernel/index.js';
import { bool, f32, f64, select, u32, variable, when } from '../../../../kernel/index.js';
import type { GroupState } from './stars.js';
import { markOf, placeBits, reviewedWith } from './store.js';

/** Claims the first `count` of these places. The body's claim on itself is as strong as that on the first. */
export function claimPartners(state: GroupState, body: U32, count: U32, places: U32[], strengths: F64[]): void {
  const claim = (place: U32, strength: F64): void => {
    const exponent = f32(strength).bitcast('u32').shr(23).max(1);
    state.marks.atomic('max', markOf('claim', place), exponent.shl(placeBits).or(body));
  };
  state.marks.set(markOf('partnerCount', body), count);
  when(count.gt(0), () => claim(body, strengths[0]));
  strengths.forEach((strength, k) => {
    when(count.gt(k), () => {
      state.marks.set(markOf('partners', body).add(k), places[k]);
      claim(places[k], strength);
    });
  });
}

/** Whether a body is another's partner. If not: the partners that it has won, and the largest (m + M) / d³ of the rest. */
export function outcomeOfClaims(state: GroupState, body: U32): { isTaken: Bool; partnerCount: U32; tide: F64 } {
  const claimOn = (place: U32): U32 => state.marks.at(markOf('claim', place));
  const ownerOf = (place: U32): U32 => claimOn(place).and(2 ** placeBits - 1);
  const { whenAlone } = state.around.at(body);
  const outcome = variable({ isTaken: bool(false), partnerCount: u32(0), tide: f64(whenAlone) }, 'outcome');
  when(claimOn(body).ne(0), () => {
    const claimant = ownerOf(body);
    const claimed = state.marks.at(markOf('partnerCount', claimant));
    let areWon = ownerOf(claimant).eq(claimant);
    let isTaken = bool(false);
    state.around.at(claimant).withPartners.forEach((tide, k) => {
      const partner = select(claimed.gt(k), reviewedWith(state, claimant, u32(k + 1)), claimant);
      areWon = areWon.and(claimed.gt(k)).and(ownerOf(partner).eq(claimant));
      isTaken = isTaken.or(partner.eq(body).and(claimant.ne(body)));
      const counts = areWon.and(tide.ge(0)).and(isTaken.or(claimant.eq(body)));
      outcome.set(select(counts, { isTaken, partnerCount: u32(k + 1), tide: f64(tide) }, outcome));
    });
  });
  return outcome.get();
}
