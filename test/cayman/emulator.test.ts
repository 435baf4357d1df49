import { describe, expect, test } from 'vitest';
import { type Launch, assemble, emulate, parseLaunch } from '../../src/cayman/index.js';
import { finalR2 } from './programs.js';

/** r2.x of each thread. */
const results = (body: string, threads: number) => finalR2(body, threads).ints.filter((_, index) => index % 4 === 0);
const forThreads = (length: number, formula: (thread: number) => number) =>
  Array.from({ length }, (_, t) => formula(t));
const run = (body: string, launch?: Launch) => emulate(assemble(`${body}\nCF_END`), launch);
const refusal = (message: RegExp) =>
  expect.objectContaining({ name: 'VirialError', message: expect.stringMatching(message) });

describe('groups', () => {
  test('read every source before they write', () => {
    expect(finalR2('MOV r2, (1, 2, 3, 4)\nMOV r2, r2.wzyx').ints).toEqual([4, 3, 2, 1]);
  });

  test('predicated instructions run only where the predicate matches', () => {
    const body = 'PRED_SETGT_INT _.x, r0.x, 1 {update_pred}\nMOV r2.x, 5 {if_pred}\nMOV r2.x, 9 {if_not_pred}';
    expect(results(body, 4)).toEqual([9, 9, 5, 5]);
  });

  test('ar indexes registers for each thread', () => {
    const body =
      '.rep 3, k\nMOV r[10 + k].y, 20 + k\n.endr\nMOVA_INT _.x, r0.x\nMOV r2[ar].x, r10[ar].y\nADD_INT r2.x, r2.x, r4.x';
    expect(results(body, 3)).toEqual([20, 0, 22]);
  });
});

describe('control flow', () => {
  const when = (condition: string) => `ALU_PUSH_BEFORE\n${condition} {update_exec}`;

  test('if and else split a wavefront, and skip an arm that no thread takes', () => {
    const body = `${when('PRED_SETGT_INT _.x, 10, r0.x')}
      JUMP otherwise
      MOV r2.x, 1
    otherwise: ELSE joined {pop=1}
      MOV r2.x, 2
      POP
    joined: ADD_INT r2.x, r2.x, 10`;
    expect(results(body, 5)).toEqual(forThreads(5, () => 11));
    expect(results(body, 130)).toEqual(forThreads(130, (t) => (t < 10 ? 11 : 12)));
  });

  test('ALU clauses can switch and pop', () => {
    const body = `${when('PRED_SETGT_INT _.x, 3, r0.x')}\n${when('PRED_SETGT_INT _.x, 1, r0.x')}
      ALU_ELSE_AFTER\nMOV r2.x, 1\nALU_POP2_AFTER\nMOV r2.x, 2
      ${when('PRED_SETE_INT _.x, 2, r0.x')}\nALU_POP_AFTER\nMOV r2.x, 3\nALU\nADD_INT r2.x, r2.x, 10`;
    expect(results(body, 4)).toEqual([11, 12, 13, 10]);
  });

  const sumOfOddsUpTo = (t: number) => Math.ceil(t / 2) ** 2;

  test('threads break and continue on their own', () => {
    const body = `LOOP_START_DX10 done
    top: ADD_INT r3.x, r3.x, 1
      ${when('PRED_SETGT_INT _.x, r3.x, r0.x')}\nJUMP a {pop=1}\nLOOP_BREAK next\nPOP
    a: AND_INT r3.y, r3.x, 1
      ${when('PRED_SETE_INT _.x, r3.y, 0')}\nJUMP b {pop=1}\nLOOP_CONTINUE next\nPOP
    b: ADD_INT r2.x, r2.x, r3.x
    next: LOOP_END top
    done:`;
    expect(results(body, 70)).toEqual(forThreads(70, sumOfOddsUpTo));
  });

  test('a failed comparison can break or continue', () => {
    const body = `LOOP_START_DX10 done
    top: ADD_INT r3.x, r3.x, 1
      PRED_SETGE_INT _.x, r0.x, r3.x {update_exec, fail_break}
      AND_INT _.y, r3.x, 1
      PRED_SETNE_INT _.x, pv.y, 0 {update_exec, fail_continue}
      ADD_INT r2.x, r2.x, r3.x
      LOOP_END top
    done:`;
    expect(results(body, 9)).toEqual(forThreads(9, sumOfOddsUpTo));
  });

  test('a killed thread stays off after a pop', () => {
    expect(results('MOV r2.x, 7\nPUSH\nPRED_SETNE_INT _.x, r0.x, 1 {update_exec, fail_kill}\nPOP', 3)).toEqual([
      7, 0, 7,
    ]);
  });

  test('a call returns', () => {
    const body = 'CALL add\nCALL add\nCALL rest\nadd: ADD_INT r2.x, r2.x, 4\nRET\nrest:';
    expect(results(body, 1)).toEqual([8]);
  });
});

describe('memory', () => {
  test('a barrier orders the LDS between wavefronts', () => {
    const body = (barrier: string) => `LSHL_INT r3.x, r0.x, 3 | ADD_INT r3.y, r0.x, 1000
      LDS_WRITE_REL r3.x, r0.x, r3.y {offset=1}
      ${barrier}
      SUB_INT r3.xy, (8 * 99, 8 * 99 + 4), r3.x
      LDS_READ2_RET r3.x, r3.y
      ADD_INT r2.x, oqa_pop, oqb
      ADD_INT r2.x, r2.x, oqb_pop`;
    expect(results(body('GROUP_BARRIER'), 100)).toEqual(forThreads(100, (t) => 3 * (99 - t) + 2000));
    expect(() => results(body(''), 100)).toThrow(/nothing has written; is a GROUP_BARRIER missing/);
  });

  test('atomic additions count every thread of a three-dimensional grid once', () => {
    const body = `MULADD_UINT24 r2.xyz, r1, (cb0[1].zw, cb0[2].x), r0
      MULADD_UINT24 r2.y, r2.z, cb0[1].x, r2.y
      MULADD_UINT24 r2.x, r2.y, cb0[0].w, r2.x
      ADD_INT r3.x, r2.x, 256 / 4
      MOV r4.x, 1
      ATOMIC_ADD r4.x, r3.x`;
    const buffers = { count: new Uint32Array(10 * 9 * 12).fill(5) };
    const outcome = run(body, { groups: [2, 3, 2], groupSize: [5, 3, 6], buffers, addresses: { count: 256 } });
    expect(new Set(outcome.buffers.count)).toEqual(new Set([6]));
    expect(new Set(buffers.count)).toEqual(new Set([5]));
  });

  test('fetches select, offset and narrow', () => {
    const constants = { 0: Uint32Array.of(0x80f1, 2, 3, 4, 5, 6, 7, 8, 9, 4096) };
    const fetched = (line: string) => finalR2(`MOV r2, 9\n${line}`, 1, { constants, arguments: [] }).ints;
    expect(fetched('FETCH r2.wy, r3.x {buffer=3, offset=8}')).toEqual([9, 4, 9, 3]);
    expect(fetched('FETCH r2.x, r3.x {buffer=3, format=1, sel_y=4, sel_z=5}')).toEqual([0xf1, 0, 1, 9]);
    expect(fetched('FETCH r2.x, r3.x {buffer=3, format=5, signed}')).toEqual([0x80f1 - 0x10000, 9, 9, 9]);
  });

  test('a float64 argument starts at an even word', () => {
    const launch = { arguments: ['out', { i32: -1 }, { f64: 0.1 }] };
    expect(finalR2('ADD_64 r2.zw, cb0[3].xy, 0', 1, launch).doubles[1]).toBe(0.1);
  });
});

test('the profile counts groups, slots and cycles', () => {
  const { profile } = run('MOV r1, 0\nMOV r2.x, 0 | NOP _.y\nFETCH r1.x, r2.x {buffer=3}', { groups: [3] });
  const cycles = 3 * (2 * 4 + 16 + 3 * 4);
  expect(profile).toMatchObject({
    wavefronts: 3,
    steps: 18,
    groups: 6,
    slots: 15,
    occupancy: 5 / 8,
    fetches: 3,
    cycles,
  });
});

test('the trace shows each step and the chosen thread', () => {
  const lines: string[] = [];
  run('INT_TO_FLT r2.x, r0.x | ADD_INT r2.y, r0.x, -1', { trace: (line) => lines.push(line), traceLane: 5 });
  expect(lines).toHaveLength(3);
  expect(lines[1]).toBe('group 0,0,0 wave 0 active 64    2:   INT_TO_FLT r2.x, r0.x | ADD_INT r2.y, r0.x, -1  -> 5, 4');
});

const data = { buffers: { data: new Float32Array(10) }, arguments: ['data'] };

test.each<[string, Launch, RegExp]>([
  [
    'MULADD_UINT24 r1.x, r0.x, 4, cb0[2].y\nFETCH r1.x, r1.x',
    data,
    /thread 10,0,0: reads .* out of bounds; .* data, with 40/,
  ],
  ['STORE_DWORD r1, r0.x', data, /address 0, group 0,0,0, thread 0,0,0: writes byte address 0, which is out of bounds/],
  ['ADD_INT r1.x, cb0[2].y, 2\nFETCH r1.x, r1.x', data, /no multiple of 4/],
  ['MOV r1.x, cb0[2].z', data, /cb0\[2\].z is out of bounds/],
  ['LDS_WRITE 64, 0', { ldsWords: 16 }, /LDS address 64 is out of bounds/],
  ['MOVA_INT _.x, r0.x\nMOV r1.x, r100[ar].x', {}, /thread 28,0,0: r100\[ar\] is r128/],
  ['.word 0, 0x8fc00000', {}, /address 0.*unknown control-flow opcode/],
  ['.raw\nALU 1, 1\n.word 0x80000000, 0x7f80', {}, /address 1.*unknown ALU opcode 0xff/],
  ['.raw\nALU 9, 1', {}, /clause runs past the end/],
  ['.raw\nALU 1, 1\nMOV r0.x, kc0[0].x', {}, /outside the clause's constant window/],
  ['.raw\nALU 1, 1\nMOV r0.x, pv.x', {}, /computed no pv.x/],
  ['.raw\nALU 1, 2\n.word 2, 0xc90, 0x80000003, 0x20000c90', {}, /register port rule/],
  ['LOOP_START_DX10 end\ntop: LOOP_END top\nend:', { maxSteps: 500 }, /step limit of 500/],
  ['NOP', { groups: [2 ** 20, 2 ** 20] }, /cannot run within the step limit/],
  ['POP', {}, /no push to match/],
  ['top: LOOP_BREAK top', {}, /none is open/],
  ['top: CALL top', {}, /nested more than 32/],
  ['STORE_TYPED r1, r0.x', {}, /surface format/],
  [
    'PUSH\nPRED_SETGT_INT _.x, 64, r0.x {update_exec}\nJUMP end\nGROUP_BARRIER\nend:',
    { groupSize: [128] },
    /barrier that wavefront 1/,
  ],
  ['NOP', { arguments: ['7'] }, /no buffer; a number needs its type/],
  ['NOP', { arguments: [{ u32: -1 }] }, /argument 1 must be a whole number/],
  ['NOP', { buffers: { a: new Int32Array(2), b: new Int32Array(2) }, addresses: { a: 0, b: 4 } }, /a and b overlap/],
])('fault %#: %j', (body, launch, message) => expect(() => run(body, launch)).toThrow(refusal(message)));

test.each([
  ['{"groups": [1,]}', /k.json is not JSON/],
  ['[]', /must be an object/],
  ['{"groupsize": [1]}', /unknown key "groupsize"/],
  ['{"buffers": [{"name": "a", "type": "u32", "values": [1, 1.5]}]}', /buffers\[0\].values\[1\] must be a whole/],
  ['{"buffers": [{"name": "a", "type": "f32", "values": [null]}]}', /must be a number, not null/],
  ['{"buffers": [{"name": "a", "type": "f32", "values": [1e39]}]}', /float32's range/],
  ['{"buffers": [{"name": "a", "type": "f16", "length": 1}]}', /must be f32, f64, i32 or u32/],
  ['{"buffers": [{"name": "a", "type": "f64", "length": 200000000}]}', /ends past/],
  ['{"arguments": [2.5]}', /arguments\[0\] must be an object with keys from f32/],
])('the launch %s is refused', (text, message) => {
  expect(() => parseLaunch(text, { name: 'k.json' })).toThrow(refusal(message));
});
