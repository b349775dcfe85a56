import { InvalidArgumentError } from 'commander';

/** The parser of a flag that takes a number of seconds. */
export function secondsUpTo(most: number): (text: string) => number {
  return (text) => {
    if (Number(text) > 0 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Accepted: a number of seconds above 0, up to ${most}.`);
  };
}
