/**
 * A communicator on the site's own MPI library: Open MPI, or any with MPICH's binary interface.
 *
 * Every call opens with a roll call, and a rank that has failed joins the next one to say so. All ranks then throw its
 * error, so none is left waiting.
 */
import type { LibraryHandle } from 'koffi';
import type { Native } from '../device/native.js';
import { integerFrom, koffi, loadLibrary, textFrom } from '../device/native.js';
import { RunError, VirialError } from '../errors.js';
import { bytesOf } from '../io/source.js';
import type { Communicator, Message, Payload } from './communicator.js';
import { Courier } from './courier.js';
import type { Launch } from './launcher.js';

export interface MpiCommunicator extends Communicator {
  /** Tells the others of a failure here, unless they know, and gives the one error that all then have. */
  fail(error: unknown): Error;
  finalize(): void;
}

const libraries = {
  'Open MPI': { linux: ['libmpi.so.40'], darwin: ['libmpi.40.dylib'] },
  MPICH: { linux: ['libmpi.so.12', 'libmpich.so.12', 'libmpi_cray.so.12'], darwin: ['libmpi.12.dylib'] },
};

function load({ family }: Launch): LibraryHandle {
  const { VIRIAL_MPI } = process.env;
  // Slurm can set MPICH's variables for either library. A wrong one is found out once it has started.
  const candidates = [...(family ? [libraries[family]] : []), ...Object.values(libraries)];
  const names = (system: 'linux' | 'darwin'): string[] =>
    VIRIAL_MPI ? [VIRIAL_MPI] : candidates.flatMap((known) => known[system]);
  const advice = "load your site's MPI module, or set VIRIAL_MPI to the library's path";
  // UCX tries out its memory hooks by growing the C heap a page and shrinking it again, even if it did not grow. V8 can
  // reserve the addresses just past that heap, and then a page in use is lost.
  process.env.UCX_MEM_MMAP_HOOK_MODE ??= 'none';
  return loadLibrary(
    `the ${family ?? 'MPI'} library`,
    { linux: names('linux'), darwin: names('darwin'), win32: [] },
    advice,
  );
}

/**
 * Open MPI over UCX patches the C library to call into it, and leaves the patch after MPI_Finalize. A second reference
 * keeps it loaded when koffi closes its own at exit.
 */
function keepLoaded(library: LibraryHandle): void {
  const libc = koffi().load(null);
  const [info, bindNow] = [new BigUint64Array(4), 2];
  libc.func('int dladdr(void *, void *)')(library.symbol('MPI_Finalize'), info);
  const [path] = info;
  libc.func('void *dlopen(void *, int)')(path, bindNow);
}

/** The calls that say whether a library takes a back end's pointers: Open MPI's and MPICH's. */
const gpuQueries: Readonly<Record<string, readonly string[]>> = {
  cuda: ['MPIX_Query_cuda_support'],
  hip: ['MPIX_Query_rocm_support', 'MPIX_Query_hip_support'],
};

function takesAddresses(library: LibraryHandle, version: string, backend: string): boolean {
  const choice = process.env.VIRIAL_MPI_GPU?.toLowerCase();
  if (choice && choice !== 'on' && choice !== 'off')
    throw new VirialError(`VIRIAL_MPI_GPU is on or off, not ${choice}`);
  if (!(backend in gpuQueries)) return false;
  if (choice) return choice === 'on';
  // Before version 5 Open MPI may say yes for a transport that would crash on such a pointer.
  if (/^Open MPI v[1-4]\./.test(version)) return false;
  return gpuQueries[backend].some((name) => {
    try {
      return (library.func(`int ${name}()`) as Native)() === 1;
    } catch {
      // These calls are extensions, which a library may lack.
      return false;
    }
  });
}

/** MPI counts in 32 bits, so a longer message goes in pieces. */
const longestMessage = 2 ** 30;
/** More than either family's MPI_Status. */
const statusBytes = 64;
const failed = -1;

export function openMpi(launch: Launch, pieceBytes = longestMessage): MpiCommunicator {
  const library = load(launch);
  keepLoaded(library);
  const bind = (name: string, parameters: string): Native<void> => {
    const native = library.func(`int ${name}(${parameters})`) as Native;
    return (...args) => {
      const status = native(...args);
      if (status !== 0) throw new RunError(`${name} failed with error ${status}`);
    };
  };
  const version = textFrom(8192, (out) => bind('MPI_Get_library_version', 'void *, void *')(out, new Int32Array(1)));
  const isOpenMpi = version.startsWith('Open MPI');
  const mismatch = (): VirialError =>
    new VirialError(
      `the launcher started ${launch.size} ranks, but it does not belong to the library (${version.split(/[\n,]/)[0].replace(/\s+/g, ' ')}); ` +
        "use that library's own mpirun, give srun its --mpi=pmix or pmi2, or set VIRIAL_MPI to the launcher's library",
    );
  if (launch.family === 'Open MPI' && !isOpenMpi) throw mismatch();

  // Open MPI's handles are the addresses of its objects; MPICH's are numbers.
  const handle = isOpenMpi ? 'void *' : 'int';
  const [world, byte] = isOpenMpi
    ? [library.symbol('ompi_mpi_comm_world') as bigint, library.symbol('ompi_mpi_byte') as bigint]
    : [0x44000000, 0x4c00010d];
  const block = `void *, int, ${handle}`;
  const allgather = bind('MPI_Allgather', `${block}, ${block}, ${handle}`);
  const allgatherv = bind('MPI_Allgatherv', `${block}, void *, void *, void *, ${handle}, ${handle}`);
  const alltoall = bind('MPI_Alltoall', `${block}, ${block}, ${handle}`);
  const send = bind('MPI_Isend', `${block}, int, int, ${handle}, void *`);
  const receive = bind('MPI_Irecv', `${block}, int, int, ${handle}, void *`);
  const waitForAll = bind('MPI_Waitall', 'int, void *, void *');
  const finalize = bind('MPI_Finalize', '');

  // The process has other threads, though only this one calls MPI: MPI_THREAD_FUNNELED.
  bind('MPI_Init_thread', 'void *, void *, int, void *')(null, null, 1, new Int32Array(1));
  const [rank, size] = ['rank', 'size'].map((what) =>
    integerFrom((out) => bind(`MPI_Comm_${what}`, `${handle}, void *`)(world, out)),
  );
  if (size !== launch.size) {
    finalize();
    throw mismatch();
  }

  /** Some libraries refuse a null pointer even for no bytes. */
  const spare = new Uint8Array(64);
  const addressable = (bytes: Uint8Array): Uint8Array => (bytes.length > 0 ? bytes : spare);
  const pointerTo = (payload: Payload): bigint => ('address' in payload ? payload.address : koffi().address(payload));

  /** The library knows these only by address, so nothing else need keep them from the garbage collector. */
  const inFlight: Message[] = [];

  function transfer(sent: readonly Message[], received: readonly Message[]): void {
    const piecesOf = (post: Native<void>, { rank: peer, payload }: Message): ((request: Uint8Array) => void)[] =>
      Array.from({ length: Math.ceil(payload.length / pieceBytes) }, (_, k) => (request: Uint8Array) => {
        const length = Math.min(pieceBytes, payload.length - k * pieceBytes);
        post(pointerTo(payload) + BigInt(k * pieceBytes), length, byte, peer, 0, world, request);
      });
    const posts = [
      ...received.flatMap((message) => piecesOf(receive, message)),
      ...sent.flatMap((message) => piecesOf(send, message)),
    ];
    if (posts.length === 0) return;
    const requestBytes = isOpenMpi ? 8 : 4;
    const requests = new Uint8Array(new ArrayBuffer(requestBytes * posts.length));
    inFlight.push(...sent, ...received);
    posts.forEach((post, k) => post(requests.subarray(requestBytes * k)));
    waitForAll(posts.length, requests, new Uint8Array(statusBytes * posts.length));
    inFlight.length = 0;
  }

  function transpose(numbers: Float64Array): Float64Array {
    const arrived = new Float64Array(numbers.length);
    const each = numbers.byteLength / size;
    alltoall(numbers, each, byte, arrived, each, byte, world);
    return arrived;
  }

  function swap(outgoing: readonly (Uint8Array | undefined)[]): Uint8Array[] {
    const lengths = transpose(new Float64Array(size).map((_, to) => outgoing[to]?.length ?? 0));
    const incoming = Array.from(lengths, (length, from) => (from === rank && outgoing[rank]) || new Uint8Array(length));
    const messagesOf = (all: typeof outgoing): Message[] =>
      all.flatMap((payload, peer) => (payload && peer !== rank ? [{ rank: peer, payload }] : []));
    transfer(messagesOf(outgoing), messagesOf(incoming));
    return incoming;
  }

  let failure: Error | undefined;

  /** Gives each rank's number, or throws the error of the first rank that has one. */
  function rollCall(number: number, error?: unknown): Float64Array {
    if (failure) throw failure;
    const numbers = new Float64Array(size);
    allgather(Float64Array.of(number), 8, byte, numbers, 8, byte, world);
    const culprit = numbers.indexOf(failed);
    if (culprit < 0) return numbers;
    const told = `${error instanceof VirialError ? 'V' : 'R'}${error instanceof Error ? error.message : String(error)}`;
    const heard = new TextDecoder().decode(
      swap(rank === culprit ? Array<Uint8Array>(size).fill(new TextEncoder().encode(told)) : [])[culprit],
    );
    const message = `${culprit > 0 ? `on rank ${culprit}: ` : ''}${heard.slice(1)}`;
    throw (failure = new (heard[0] === 'V' ? VirialError : RunError)(message, { cause: error }));
  }

  return {
    rank,
    size,
    gather(bytes) {
      const lengths = rollCall(bytes.length);
      const total = lengths.reduce((sum, length) => sum + length);
      if (total > pieceBytes) return swap(Array<Uint8Array>(size).fill(bytes));
      const [all, starts] = [new Uint8Array(total), new Int32Array(size)];
      for (let k = 1; k < size; k++) starts[k] = starts[k - 1] + lengths[k - 1];
      if (total > 0)
        allgatherv(addressable(bytes), bytes.length, byte, all, bytesOf(Int32Array.from(lengths)), starts, byte, world);
      return Array.from(starts, (start, k) => all.subarray(start, start + lengths[k]));
    },
    exchange(outgoing) {
      rollCall(0);
      return swap(outgoing);
    },
    transpose(numbers) {
      rollCall(0);
      return transpose(numbers);
    },
    transfer(sent, received) {
      rollCall(0);
      transfer(sent, received);
    },
    takesAddresses: (backend) => takesAddresses(library, version, backend),
    courierFor(device) {
      return new Courier(this, device);
    },
    fail(error) {
      try {
        rollCall(failed, error);
      } catch (agreed) {
        if (agreed !== failure) throw agreed;
      }
      return failure as Error;
    },
    finalize,
  };
}
