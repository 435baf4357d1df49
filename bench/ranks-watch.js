// Lets a benchmark hear of a communicator's calls, and of the bytes that each takes to and from other ranks.
const lengthOf = (pieces, own) =>
  pieces.reduce((sum, piece, rank) => sum + (rank === own ? 0 : (piece?.length ?? 0)), 0);
const payloads = (messages) => messages.map(({ payload }) => payload);

const traffic = {
  gather: ([bytes], all, rank) => ({ sent: bytes.length * (all.length - 1), received: lengthOf(all, rank) }),
  exchange: ([outgoing], incoming, rank) => ({ sent: lengthOf(outgoing, rank), received: lengthOf(incoming, rank) }),
  transpose: ([numbers]) => ({ sent: numbers.byteLength, received: numbers.byteLength }),
  transfer: ([sent, received]) => ({ sent: lengthOf(payloads(sent)), received: lengthOf(payloads(received)) }),
};

/** Gives the communicator as it was, whose calls are not heard. */
export function watchCalls(communicator, { before, after }) {
  const unwatched = { ...communicator };
  for (const [name, measure] of Object.entries(traffic)) {
    communicator[name] = (...args) => {
      before?.(name);
      const result = unwatched[name](...args);
      after({ name, ...measure(args, result, communicator.rank) });
      return result;
    };
  }
  return unwatched;
}
