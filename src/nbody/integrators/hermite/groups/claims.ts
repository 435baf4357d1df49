/**
 * Which watched body is reviewed with which neighbours. Each claims itself and its partners, and of rival claims the
 * strongest wins. A claimant gets its partners in order, up to the first that it has lost. So no two reviews share a star.
 */
import type { Bool, F64, U32 } from '../../../../kernel/index.js';
import { bool, f32, f64, loop, select, u32, variable, when } from '../../../../kernel/index.js';
import type { GroupState } from './stars.js';
import { markOf, noMark, placeBits, reviewedWith } from './store.js';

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

/**
 * The largest (m + M) / d³ at a partner, of the bodies that are not under review. One of those may lie right beside it, and
 * only a partner that has looked around itself can tell. For any other this is vast.
 */
export function tideAtPartner(state: GroupState, review: { body: U32; partnerCount: U32 }, partner: U32): F64 {
  const tide = variable(f64(1e37), 'tideAtPartner');
  when(state.marks.at(markOf('endedLevel', partner)).ne(noMark), () => {
    const { whenAlone, withPartners } = state.around.at(partner);
    const claimed = state.marks.at(markOf('partnerCount', partner));
    let areReviewed = bool(true);
    tide.set(f64(whenAlone));
    withPartners.forEach((beyond, k) => {
      const neighbor = reviewedWith(state, partner, u32(k + 1));
      const isReviewed = variable(bool(false), 'isReviewed');
      loop(0, review.partnerCount.add(1), (turn) =>
        isReviewed.set(isReviewed.or(reviewedWith(state, review.body, turn).eq(neighbor))),
      );
      areReviewed = areReviewed.and(claimed.gt(k)).and(isReviewed);
      tide.set(select(areReviewed.and(beyond.ge(0)), f64(beyond), tide));
    });
  });
  return tide.get();
}
