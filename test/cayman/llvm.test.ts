/** Encodings and behavior against LLVM's R600 back end, which is run for each test. */
import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { assemble, disassemble, emulate } from '../../src/cayman/index.js';
import { aluOpcodes } from '../../src/cayman/isa/opcodes.js';
import { requireAll } from '../support.js';
import { example } from './programs.js';

const hasLlvm = spawnSync('llc-15', ['--version']).status === 0;

/** The bytes of each line of LLVM's listing. */
function llc(input: string, ...options: string[]): number[][] {
  const flags = ['-march=r600', '-mcpu=cayman', '-show-mc-encoding', ...options];
  const { status, stdout, stderr, error } = spawnSync('llc-15', flags, { input, encoding: 'utf8' });
  if (status !== 0) throw error ?? new Error(stderr);
  return [...stdout.matchAll(/encoding: \[(0x.*)\]/g)].map(([, bytes]) => bytes.split(',').map(Number));
}

function compile(parameters: string, body: string): Uint8Array {
  const module = `
    @tile = internal addrspace(3) global [64 x i32] undef, align 4
    declare i32 @llvm.r600.read.tidig.x()
    declare i32 @llvm.r600.read.tgid.x()
    declare void @llvm.r600.group.barrier() convergent
    define amdgpu_kernel void @k(${parameters}) {
    entry:
      %t = call i32 @llvm.r600.read.tidig.x()
      ${body}
      ret void
    }`;
  return Uint8Array.from(llc(module.replaceAll('global*', 'ptr addrspace(1)'), '-opaque-pointers').flat());
}

/** Checks pairs of a line of ours and the same instruction in LLVM's machine IR. */
function expectSameEncodings(pairs: string[][]) {
  const body = pairs.map(([, mir]) => `    ${mir}\n`).join('');
  const mir = `---\nname: k\ntracksRegLiveness: false\nbody: |\n  bb.0:\n${body}...\n`;
  const theirs = llc(mir, '-x=mir', '-start-after=livedebugvalues');
  expect(theirs).toHaveLength(pairs.length);
  pairs.forEach(([line], index) => {
    expect([line, [...assemble(`.raw\n${line}`).subarray(0, theirs[index].length)]]).toEqual([line, theirs[index]]);
  });
}

const suffixed = (suffix: string, names: string) => names.split(' ').map((name) => [name, name + suffix]);
const llvmNames: Record<string, string> = Object.fromEntries([
  ...suffixed('_cm', 'EXP_IEEE LOG_IEEE RECIP_CLAMPED RECIP_IEEE RECIPSQRT_CLAMPED RECIPSQRT_IEEE SIN COS'),
  ...suffixed('_cm', 'MULLO_INT MULHI_INT MULLO_UINT MULHI_UINT MUL_INT24 MULADD_INT24'),
  ...suffixed('_eg', 'FLT_TO_INT FLT_TO_UINT INT_TO_FLT UINT_TO_FLT MOVA_INT MUL_UINT24 MULADD_UINT24 DOT4'),
  ...suffixed('_eg', 'BFE_UINT BFE_INT BFI_INT FMA MULADD MULADD_IEEE CNDE CNDGT CNDGE'),
  ...Object.entries({ ASHR_INT: 'ASHR_eg', LSHR_INT: 'LSHR_eg', LSHL_INT: 'LSHL_eg' }),
  ...Object.entries({ SETGT: 'SGT', SETGE: 'SGE', SETNE: 'SNE', LDS_XCHG_RET: 'LDS_WRXCHG_RET' }),
]);
const absentFromLlvm = /_64$|FLT64|^(NOP|SQRT_IEEE|DOT4_IEEE|PRED_SETG._UINT|LDS_WRITE_REL|LDS_READ2_RET)$/;

describe.runIf(hasLlvm || requireAll)('against llc', () => {
  test('every ALU and LDS instruction that LLVM knows has its encoding', () => {
    const pairs = aluOpcodes
      .filter(({ name }) => !absentFromLlvm.test(name))
      .map(({ name, form, operands }) => {
        const theirName = llvmNames[name] ?? name;
        const registers = ['1.x', '22.y', '103.w'].slice(0, operands.length);
        const ours = registers.map((register) => `r${register}`).join(', ');
        const tail = { op2: '0, 0, 0, -1', op3: '0, 0, -1', lds: '0, -1' }[form];
        const theirs = registers.map((register) => `$t${register.replace('.', '_')}, ${tail}`).join(', ');
        if (name === 'GROUP_BARRIER') return [name, name];
        if (name === 'MOVA_INT')
          return [`${name} _.x, ${ours}`, `$t0_x = ${theirName} 0, 0, 0, 0, ${theirs}, 1, $pred_sel_off, 0, 0`];
        if (form === 'lds') {
          return [
            `${name} ${ours}`,
            `${name.endsWith('RET') ? '$oqap = ' : ''}${theirName} ${theirs}, 1, $pred_sel_off, 0`,
          ];
        }
        const head = ['1, 0, 0, 0', '0, 0, 1, 0, 0, 0', '0, 0'][operands.length - 1];
        return [`${name} r77.z, ${ours}`, `$t77_z = ${theirName} ${head}, ${theirs}, 1, $pred_sel_off, 0, 0`];
      });
    // One slot of a multi-slot operation is no legal group, so each is compared within its whole group.
    const whole = pairs.filter(
      ([line]) => aluOpcodes.find(({ name }) => line.split(' ')[0] === name)!.shape !== 'single',
    );
    expectSameEncodings(pairs.filter((pair) => !whole.includes(pair)));
    expectSameEncodings(
      whole.map(([line, mir]) => [
        line.replace('r77.z', 'r77.x'),
        mir.replace('t77_z', 't77_x').replace('1, $pred', '0, $pred'),
      ]),
    );
    expect(pairs).toHaveLength(88);
  });

  test('modifiers, predicates, swizzles and special sources have its encoding', () => {
    const mul = (head: string, a: string, b: string, tail = '$pred_sel_off, 0, 0') =>
      `$t9_z = MUL_IEEE ${head}, ${a}, -1, ${b}, -1, 1, ${tail}`;
    const [write, a, b] = ['0, 0, 1, 0, 0, 0', '$t1_x, 0, 0, 0', '$t2_y, 0, 0, 0'];
    const plain = 'MUL_IEEE r9.z, r1.x, r2.y';
    expectSameEncodings([
      ['MUL_IEEE r9.z, abs(r1.x), -r2.y', mul(write, '$t1_x, 0, 0, 1', '$t2_y, 1, 0, 0')],
      ['MUL_IEEE r9.z, -r1.x, -abs(r2.y)', mul(write, '$t1_x, 1, 0, 0', '$t2_y, 1, 0, 1')],
      ['MUL_IEEE r9[ar].z, r1[ar].x, r2.y', mul('0, 0, 1, 0, 1, 0', '$t1_x, 0, 1, 0', b)],
      ['MUL_IEEE r9.z, r1.x, r2[ar].y', mul(write, a, '$t2_y, 0, 1, 0')],
      ['MUL_IEEE r9.z, 0.5, 1.0', mul(write, '$half, 0, 0, 0', '$one, 0, 0, 0')],
      ['MUL_IEEE r9.z, kc0[2].w, kc1[31].y', mul(write, '$kc0_130_w, 0, 0, 0', '$kc1_191_y, 0, 0, 0')],
      ['MUL_IEEE r9.z, 0.0, oqa_pop', mul(write, '$zero, 0, 0, 0', '$oqap, 0, 0, 0')],
      [`${plain} {clamp}`, mul('0, 0, 1, 0, 0, 1', a, b)],
      [`${plain} {nowrite}`, mul('0, 0, 0, 0, 0, 0', a, b)],
      ...['mul2', 'mul4', 'div2'].map((name, i) => [`${plain} {${name}}`, mul(`0, 0, 1, ${i + 1}, 0, 0`, a, b)]),
      [`${plain} {if_pred}`, mul(write, a, b, '$pred_sel_one, 0, 0')],
      [`${plain} {if_not_pred}`, mul(write, a, b, '$pred_sel_zero, 0, 0')],
      ...['012', '021', '120', '102', '201', '210'].map((cycles, i) => {
        return [`${plain} {vec_${cycles}}`, mul(write, a, b, `$pred_sel_off, 0, ${i}`)];
      }),
      ...['update_exec', 'update_pred'].map((name, i) => [
        `PRED_SETGT _.x, r1.x, r2.y {${name}}`,
        `$t0_x = PRED_SETGT ${1 - i}, ${i}, 0, 0, 0, 0, ${a}, -1, ${b}, -1, 1, $pred_sel_off, 0, 0`,
      ]),
      [
        'FMA r9.w, r1.x, r2.y, -r3[ar].z {clamp}',
        '$t9_w = FMA_eg 0, 1, $t1_x, 0, 0, -1, $t2_y, 0, 0, -1, $t3_z, 1, 1, -1, 1, $pred_sel_off, 0, 0',
      ],
    ]);
  });

  test('control flow, fetches and memory writes have its encoding', () => {
    const clause = (name: string) => [
      `${name} 300, 101 {bank0=3, bank1=9, mode0=2, mode1=1, line0=4, line1=200}`,
      `CF_${name} 300, 3, 9, 2, 1, 4, 200, 100, 1`,
    ];
    expectSameEncodings([
      ...['ALU', 'ALU_PUSH_BEFORE', 'ALU_POP_AFTER', 'ALU_ELSE_AFTER'].map(clause),
      ['TEX 70, 16', 'CF_TC_EG 70, 15'],
      ['LOOP_START_DX10 99', 'WHILE_LOOP_EG 99'],
      ['LOOP_END 99', 'END_LOOP_EG 99'],
      ['LOOP_BREAK 99', 'LOOP_BREAK_EG 99'],
      ['LOOP_CONTINUE 99', 'CF_CONTINUE_EG 99'],
      ['JUMP 99 {pop=5}', 'CF_JUMP_EG 99, 5'],
      ['PUSH 99 {pop=1}', 'CF_PUSH_EG 99, 1'],
      ['ELSE 99 {pop=1}', 'CF_ELSE_EG 99, 1'],
      ['POP 99 {pop=2}', 'POP_EG 99, 2'],
      ['CF_END', 'CF_END_CM'],
      ['FETCH r7.x, r7.x {offset=1000, buffer=3}', '$t7_x = VTX_READ_32_cm $t7_x, 1000, 3'],
      ['FETCH r5.xy, r7.x', '$t5_xy = VTX_READ_64_cm $t7_x, 0, 1'],
      ['FETCH r5, r7.x', '$t5_xyzw = VTX_READ_128_cm $t7_x, 0, 1'],
      ['FETCH r5.x, r7.x {format=1}', '$t5_x = VTX_READ_8_cm $t7_x, 0, 1'],
      ['FETCH r5.x, r7.x {format=5}', '$t5_x = VTX_READ_16_cm $t7_x, 0, 1'],
      ['STORE_DWORD r5.x, r7.x', 'RAT_STORE_DWORD32 $t5_x, $t7_x'],
      ['STORE_DWORD r5.xy, r7.x', 'RAT_STORE_DWORD64 $t5_xy, $t7_x'],
      ['STORE_DWORD r5, r7.x', 'RAT_STORE_DWORD128 $t5_xyzw, $t7_x'],
      // LLVM has these two names the other way round from Mesa, whose names are used here.
      ['ATOMIC_ADD r5, r7.x', '$t5_xyzw = RAT_ATOMIC_ADD_RTN $t5_xyzw, $t7_x'],
      ['ATOMIC_ADD_RTN r5, r7.x', '$t5_xyzw = RAT_ATOMIC_ADD_NORET $t5_xyzw, $t7_x'],
    ]);
  });

  test('the saxpy example assembles to the bytes that it compiles', () => {
    const code = compile(
      'global* %y, global* %x, float %a',
      `%g = call i32 @llvm.r600.read.tgid.x()
       %first = shl i32 %g, 6
       %i = add i32 %first, %t
       %xi = getelementptr float, global* %x, i32 %i
       %yi = getelementptr float, global* %y, i32 %i
       %u = load float, global* %xi
       %v = load float, global* %yi
       %product = fmul float %a, %u
       %sum = fadd float %product, %v
       store float %sum, global* %yi`,
    );
    expect(example('saxpy')).toEqual(code);
  });

  function expectComputes(code: Uint8Array, formula: (thread: number) => number) {
    const text = disassemble(code);
    expect(text).not.toContain('.word');
    expect(assemble(text)).toEqual(code);
    const { buffers } = emulate(code, { buffers: { out: new Int32Array(64) }, arguments: ['out'] });
    expect(buffers.out).toEqual(Int32Array.from({ length: 64 }, (_, thread) => formula(thread)));
  }
  const storeResult = '%place = getelementptr i32, global* %out, i32 %t\n store i32 %result, global* %place';

  test('its code for a loop on which threads diverge counts Collatz steps', () => {
    const code = compile(
      'global* %out',
      `%start = add i32 %t, 2
       br label %loop
     loop:
       %n = phi i32 [%start, %entry], [%next, %join]
       %count = phi i32 [0, %entry], [%result, %join]
       %odd = trunc i32 %n to i1
       br i1 %odd, label %up, label %down
     up:
       %triple = mul i32 %n, 3
       %raised = add i32 %triple, 1
       %spot = getelementptr i32, global* %out, i32 %t
       store volatile i32 %raised, global* %spot
       br label %join
     down:
       %halved = lshr i32 %n, 1
       br label %join
     join:
       %next = phi i32 [%raised, %up], [%halved, %down]
       %result = add i32 %count, 1
       %done = icmp eq i32 %next, 1
       br i1 %done, label %exit, label %loop
     exit:
       ${storeResult}`,
    );
    const steps = (n: number): number => (n === 1 ? 0 : 1 + steps(n % 2 ? 3 * n + 1 : n / 2));
    expectComputes(code, (thread) => steps(thread + 2));
  });

  test('its code for integer division and bit fields gives the quotients', () => {
    const code = compile(
      'global* %out',
      `%top = mul i32 %t, -33554393
       %bottom = sub i32 %t, 100
       %quotient = sdiv i32 %top, %bottom
       %field = shl i32 %top, 9
       %signed = ashr i32 %field, 21
       %result = xor i32 %quotient, %signed
       ${storeResult}`,
    );
    expectComputes(code, (t) => ((t * -33554393) / (t - 100)) ^ (((t * -33554393) << 9) >> 21));
  });

  test('its code for LDS atomics returns the old values', () => {
    const code = compile(
      'global* %out',
      `%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %t
       store volatile i32 %t, ptr addrspace(3) %mine
       %before = atomicrmw add ptr addrspace(3) %mine, i32 1000 seq_cst
       call void @llvm.r600.group.barrier()
       %other = xor i32 %t, 5
       %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
       %old = atomicrmw xchg ptr addrspace(3) %theirs, i32 0 seq_cst
       %result = mul i32 %old, %before
       ${storeResult}`,
    );
    expectComputes(code, (thread) => ((thread ^ 5) + 1000) * thread);
  });
});
