/** The order of a long `--help`: what most people need comes first. */
import type { Command, Option } from 'commander';

/** Moves these options, which the command has, under a heading before all others. */
export function showFirst(command: Command, flags: readonly string[]): void {
  const options = command.options as Option[];
  const first = flags.map((flag) => {
    const [option] = options.splice(
      options.findIndex(({ long }) => long === flag),
      1,
    );
    return option.helpGroup('Most runs need only these:');
  });
  options.unshift(...first);
}
