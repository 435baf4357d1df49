import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { assemble, disassemble } from '../../src/cayman/index.js';
import { VirialError } from '../../src/errors.js';
import { example, examplePath, finalR2 } from './programs.js';

const code = (body: string) => assemble(`${body}\nCF_END`, { name: 'k.asm' });
const clauses = (body: string) =>
  disassemble(code(body))
    .match(/^ {2}(ALU\w*|TEX)/gm)!
    .map((name) => name.trim());

describe('shorthand assembles as its long form does', () => {
  test.each([
    [
      'MULADD r1, r2, r3.w, r4.wzyx',
      `MULADD r1.x, r2.x, r3.w, r4.w | MULADD r1.y, r2.y, r3.w, r4.z
       | MULADD r1.z, r2.z, r3.w, r4.y | MULADD r1.w, r2.w, r3.w, r4.x`,
    ],
    ['MOV r1.wy, (r2.x, 3.5)', 'MOV r1.y, 3.5 | MOV r1.w, r2.x'],
    ['SIN r1.y, r2.w', 'SIN r1.x, r2.w {slot, nowrite} | SIN r1.y, r2.w {slot} | SIN r1.z, r2.w {slot, nowrite}'],
    ['ADD_64 r1.zw, r2.xy, -r3.zw', 'ADD_64 r1.z, r2.y, -r3.w {slot} | ADD_64 r1.w, r2.x, r3.z {slot}'],
    [
      'FMA_64 r1.xy, r2.xy, r3.zw, 1.5 {spare=r9}',
      `FMA_64 r1.x, r2.y, r3.w, 0x3ff80000 {slot} | FMA_64 r1.y, r2.y, r3.w, 0x3ff80000 {slot}
       | FMA_64 r9.z, r2.y, r3.w, 0x3ff80000 {slot} | FMA_64 r9.w, r2.x, r3.z, 0x0 {slot}`,
    ],
    ['SQRT_64 r1.xy, r2.zw', 'SQRT_64 r1.xy, r2.w, r2.z {slot} | SQRT_64 r1.z, r2.w, r2.z {slot, nowrite}'],
    ['FLT32_TO_FLT64 r1.zw, r2.x', 'FLT32_TO_FLT64 r1.zw, (r2.x, 0) {slot}'],
    ['MUL r1.x, r2.x, 2', 'MUL r1.x, r2.x, 0x40000000'],
    ['MOV r1.xy, (1 / 4, 1 + 2 * 3 << 1)', 'MOV r1.xy, (0.25, 14)'],
    ['.reg pair = r5.zw\n.const c = cb0[3]\nADD pair.y, pair.x, c.y', 'ADD r5.w, r5.z, cb0[3].y'],
    ['.macro twice d, v\nMOV d, 2 * v\n.endm\ntwice r1.x, 3 + 4 | twice r1.y, 5', 'MOV r1.xy, (14, 10)'],
    ['.rep 2, k\n.const next = k + 1\nMOV r[8 + k].x, next\n.endr', 'MOV r8.x, 1\nMOV r9.x, 2'],
    ['.macro m n\n.if n > 0\nm n - 1\nMOV r1.x, n\n.else\nNOP\n.endif\n.endm\nm 2', 'NOP\nMOV r1.x, 1\nMOV r1.x, 2'],
    ['.macro skip pop\nJUMP over {pop=pop}\nover:\n.endm\nskip 1\nskip 2', 'JUMP 1 {pop=1}\nJUMP 2 {pop=2}'],
  ])('%s', (short, long) => expect(code(short)).toEqual(code(long)));
});

test('an LDS offset is spread over its six bits', () => {
  const words = (offset: number) =>
    new Uint32Array(assemble(`.raw\nLDS_WRITE_REL r0.x, r0.x, r0.x {offset=${offset}}`).buffer);
  const difference = (offset: number) => [0, 1].map((word) => (words(offset)[word] ^ words(0)[word]) >>> 0);
  // prettier-ignore
  expect([1, 2, 4, 8, 16, 32].map(difference)).toEqual([[0, 2 ** 27], [0, 2 ** 12], [0, 2 ** 28], [0, 2 ** 31], [2 ** 12, 0], [2 ** 25, 0]]);
});

test.each<[string, (text: string) => string]>([
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['CR', (text) => text.replaceAll('\n', '\r')],
  ['a byte order mark', (text) => `\ufeff${text}`],
  ['tabs', (text) => text.replace(/ +/g, '\t')],
  ['upper case', (text) => text.toUpperCase()],
  ['lower case and no last newline', (text) => text.toLowerCase().trimEnd()],
])('source saved with %s assembles the same', (_, change) => {
  expect(assemble(change(readFileSync(examplePath('sqrt64.asm'), 'utf8')))).toEqual(example('sqrt64'));
});

describe('clauses', () => {
  test('a long run is cut where no pv crosses, with the push first and the pop last', () => {
    const run = '.rep 50\nADD_INT _.x, r2.x, 3\nMOV r2.x, pv.x\n.endr';
    expect(clauses(`ALU_PUSH_BEFORE\n${run}\nALU_POP_AFTER\n${run}`)).toEqual([
      'ALU_PUSH_BEFORE',
      'ALU',
      'ALU',
      'ALU_POP_AFTER',
    ]);
    expect(finalR2(`MOV r2.x, 0\n${run}\n${run}`).ints[0]).toBe(300);
  });

  test('a cut never parts ar, the predicate or an LDS read from its use', () => {
    const filler = '.rep 100\nMOV r9.x, 0\n.endr';
    const body = `MOV r11.x, 7\nLDS_WRITE 0, 9\n${filler}
      MOVA_INT _.x, 1\n${filler}\nMOV r2.x, r10[ar].x
      PRED_SETE_INT _.x, 0, 0 {update_pred}\n${filler}\nMOV r2.y, 8 {if_pred}
      LDS_READ_RET 0\n${filler}\nMOV r2.z, oqa_pop`;
    expect(finalR2(body).ints).toEqual([7, 8, 9, 0]);
  });

  test('a third block of constants starts a clause', () => {
    const body = 'MOV r2.x, cb1[40].y\nMOV r2.y, cb1[4095].w\nMOV r2.z, cb7[1].x';
    const counting = Uint32Array.from({ length: 16_384 }, (_, index) => index);
    expect(clauses(body)).toEqual(['ALU', 'ALU']);
    expect(finalR2(body, 1, { constants: { 1: counting, 7: counting.map((word) => 2 * word) } }).ints).toEqual([
      161, 16_383, 8, 0,
    ]);
  });

  test('a seventeenth fetch, or one that waits for another, starts a clause', () => {
    expect(clauses('.rep 16\nFETCH r1, r0.x\n.endr')).toEqual(['TEX']);
    expect(clauses('.rep 17\nFETCH r1, r0.x\n.endr')).toEqual(['TEX', 'TEX']);
    expect(clauses('FETCH r1, r0.x\nFETCH r2, r1.y')).toEqual(['TEX', 'TEX']);
  });

  test('a barrier ends its clause, and shares none with a predicate update', () => {
    expect(clauses('PRED_SETE _.x, r0.x, 0 {update_pred}\nGROUP_BARRIER\nMOV r1, 0')).toHaveLength(3);
  });
});

describe('errors', () => {
  test('give the line, the column and the source line', () => {
    const message = 'k.asm:2:12: speed is not defined\n  \tMOV r1.x, speed ; fast\n  \t          ^';
    expect(() => code('NOP\n\tMOV r1.x, speed ; fast')).toThrow(new VirialError(message));
  });

  test('in a macro also give the call', () => {
    expect(() => code('.macro m\nMOV r1.x, r200\n.endm\nm')).toThrow(/^k.asm:2:11: .*in macro m, called at line 4$/s);
  });

  test.each([
    ['ADD r1.x, r0.x, 1 | MUL r2.x, r0.x, 2', /1:21: slot rule: ADD and MUL both need slot x/],
    ['SIN r1.x, r0.x | MOV r1.z, 0', /slot rule: SIN and MOV both need slot z/],
    ['SIN r1.x, r0.x {slot}', /slot rule: SIN must fill slots xyz or xyzw/],
    ['SIN r1.xyz, r0.xyz {slot}', /copies of SIN must have the same sources/],
    ['RECIP_IEEE r1, r2', /a source is one channel/],
    ['MUL_64 r1.zw, r2.xy, r3.xy', /result of MUL_64 goes to .xy/],
    ['FMA_64 r1.xy, r2.xy, r3.xy, r4.xy', /spare=REGISTER/],
    ['ADD_64 r1.xy, r2.x, r3.xy', /a float64 is two channels/],
    ['ADD r1.x, r2.x, r3.x | ADD r1.y, r4.x, r5.x', /register port rule: channel x is read from r2, r3, r4, r5/],
    ['MOV r1.x, r2.x {vec_012} | MOV r1.y, r3.x {vec_021}', /register port rule: no allowed bank swizzle/],
    ['FMA r1.x, r2.x, r3.y, r2.x | ADD r1.y, r4.x, r5.x', /register port rule/],
    ['FMA r1.x, cb0[0].x, cb0[0].z, cb0[1].x', /constant port rule/],
    ['ADD r1, (2, 3, 4, 5), 6', /literal rule: .* fifth/],
    ['ADD r1.x, lit(2, 0), lit(3, 0)', /literal rule/],
    ['MOV r1.x, 0\nhere: MOV r1.x, pv.x', /computes no pv.x/],
    ['MOV r1.x, 0\nMOV r1.x, pv.y', /computes no pv.y/],
    ['MOV r1.x, 0\n.rep 128\nMOV r1.x, pv.x\n.endr', /clause rule: .* 129 units/],
    ['MOV r1.x, r2[ar].x', /no earlier MOVA_INT/],
    ['MOV r1.x, 0 {if_pred}', /no earlier update_pred/],
    ['MOV r1.x, oqa_pop', /LDS queue rule: no earlier group/],
    ['LDS_READ_RET r0.x', /value left in the queue/],
    ['LDS_READ_RET r0.x\nADD r1.x, oqa_pop, oqa_pop', /pop each queue only once/],
    ['ADD_INT r1.x, r1.x, 1.5', /is an integer/],
    ['ADD_INT r1.x, r1.x, -r2.x', /sign bit/],
    ['ADD_INT r1.x, r1.x, 1 << 32', /does not fit/],
    ['ADD r1.x, r1.x, 1e39', /float32's range/],
    ['ADD r1.x, r1.x, 1,5', /takes a destination and 2 source/],
    ['ADD r1.xyz, r1.xy, 1', /2 components, where 1 or 3/],
    ['FMA r1.x, abs(r1.x), 1, 1', /no abs/],
    ['FMA _.x, 1, 1, 1', /always writes/],
    ['MOV r1.xx, 0', /only once/],
    ['MOV r1.x, 0 {update_exec}', /only PRED_SET/],
    ['MOV r1.x, 0 {fast}', /MOV has no option fast/],
    ['MOV r1.x, 0 | CF_END', /can only join ALU/],
    ['STORE_DWORD r1, r2.y', /from channel x/],
    ['FETCH r1, r2.x {offset=65536}', /from 0 to 65535/],
    ['JUMP nowhere', /nowhere is not defined/],
    ['a:\nA:', /2:1: A is already defined/],
    ['ALU_PUSH_BEFORE\nPOP', /must be followed by/],
    ['MOVE r1, r2', /unknown instruction or macro MOVE/],
    ['MOV r1.x, \u22121', /unexpected character U\+2212/],
    ['.macro m\nMOV r1.x, 0', /no matching .endm/],
    ['.macro m a\n.endm\nm', /takes 1 argument/],
    ['.macro m\nm\n.endm\nm', /recurses without end/],
    ['.macro a\nb\nb\n.endm\n.macro b\na\n.endm\na', /recurses without end/],
    ['.macro m x\nm x + x\n.endm\nm 1', /recurse without end/],
    ['.rep 60000\n.rep 60000\n.endr\n.endr', /expand past/],
    ['.rep 60000\nNOP\nNOP\n.endr', /past the limit of 65536/],
    [`MOV r1.x, ${'('.repeat(5000)}`, /at most 1000 tokens/],
  ])('refusal %#', (source, message) => {
    expect(() => code(source)).toThrow(
      expect.objectContaining({ name: 'VirialError', message: expect.stringMatching(message) }),
    );
  });

  test('a program needs an end', () => expect(() => assemble('; nothing')).toThrow(/no CF_END/));
});
