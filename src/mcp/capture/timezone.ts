import type { Item } from '../../snapshot/item.js';
import { canonical } from '../../snapshot/json.js';
import { slot } from '../../snapshot/slots.js';

/** A real zone that no description gives as an example. */
export const UNLIKELY_ZONE = 'Antarctica/Rothera';

/** Puts a slot exactly where the text followed the zone, judged by a second capture under `UNLIKELY_ZONE`. */
export function withTimezoneSlots(items: Item[], zone: string, elsewhere: Item[]): Item[] {
  const followers = elsewhere.map((item) => canonical(item)).filter((text) => text.includes(UNLIKELY_ZONE));
  const templates = new Map(
    followers.map((text) => [
      text.replaceAll(UNLIKELY_ZONE, zone),
      text.replaceAll(UNLIKELY_ZONE, slot('timezone')),
    ]),
  );
  return items.map((item) => {
    const template = templates.get(canonical(item));
    return template === undefined ? item : (JSON.parse(template) as Item);
  });
}
