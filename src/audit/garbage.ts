import { setFlagsFromString } from 'node:v8';

let holders = 0;

/** V8 lets garbage grow to several times what is kept. This holds it to as much again, until the result is called. */
export function limitGarbage(): () => void {
  if (holders++ === 0) setFlagsFromString('--heap-growing-percent=100');
  return () => {
    if (--holders === 0) setFlagsFromString('--heap-growing-percent=0');
  };
}
