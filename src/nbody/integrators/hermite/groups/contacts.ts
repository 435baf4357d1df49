/** The next collision, on the host. It is kept among the ticks from when it is foreseen until the steps reach it. */
import { speedUnit } from '../../../state/frame.js';
import type { System } from '../../../state/system.js';
import type { BodyEvent, Progress } from '../../stepper.js';
import type { GroupStore } from './store.js';

/** In the user's units, with the two stars' places. */
export type Contact = Record<`contact${'Time' | 'First' | 'Second' | 'Distance' | 'Speed'}`, number>;

export function contactIn({ ticks }: Progress): Contact | undefined {
  if (ticks.contactTime === undefined) return undefined;
  const { contactTime, contactFirst, contactSecond, contactDistance, contactSpeed } = ticks;
  return { contactTime, contactFirst, contactSecond, contactDistance, contactSpeed };
}

/** The first of those that the device has listed at the time `now`, and of any that is known already. */
export async function earliestContact(
  store: GroupStore,
  count: number,
  now: number,
  { frame }: System,
  progress: Progress,
): Promise<Contact> {
  const rows = await store.contacts.read(0, count);
  const listed = Array.from({ length: count }, (_, row): Contact => {
    const [ahead, contactFirst, contactSecond, distance, speed] = rows.subarray(5 * row);
    return {
      ...{ contactTime: now + progress.direction * ahead * frame.time, contactFirst, contactSecond },
      ...{ contactDistance: distance * frame.length, contactSpeed: speed * speedUnit(frame) },
    };
  });
  const all = listed.concat(contactIn(progress) ?? []);
  return all.sort((a, b) => progress.direction * (a.contactTime - b.contactTime) || a.contactFirst - b.contactFirst)[0];
}

export function eventOf(contact: Contact, { table }: System): BodyEvent {
  const massAt = (place: number): number => table.bodies.mass[table.indexAt(place)];
  const places = [contact.contactFirst, contact.contactSecond].sort((a, b) => massAt(b) - massAt(a) || a - b);
  const [id, other] = places.map((place) => table.idAt(place));
  const { contactTime: time, contactDistance: distance, contactSpeed: speed } = contact;
  return { time, kind: 'collision', id, other, distance, speed };
}
