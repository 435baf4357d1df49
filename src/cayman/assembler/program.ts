/**
 * Collects statements into a program, and lays it out as LLVM does: control flow, padding to an even address, the
 * fetch clauses, then the ALU clauses. After `.raw`, everything is instead placed in the order written.
 */
import { type Control, type ControlOpcode, controlOpcodes, fetchOpcode, layouts } from '../isa/control.js';
import { type Fields, maxUnits, pack } from '../isa/fields.js';
import { type Source, encodeGroup, selectors } from '../isa/groups.js';
import { type AluOpcode, aluOpcodes } from '../isa/opcodes.js';
import { isConstant } from '../isa/rules.js';
import { bundle } from './bundle.js';
import { type Clause, Run } from './clauses.js';
import { controlFields } from './control.js';
import { type Names, define, evaluateInteger } from './expressions.js';
import type { Receiver } from './macros.js';
import { type Statement, type Token, expectOperands, fail, spelling } from './tokens.js';
import { type Draft, vectorize } from './vectorize.js';

const alus = new Map(aluOpcodes.map((opcode) => [opcode.name.toLowerCase(), opcode]));
const controls = new Map([...controlOpcodes, fetchOpcode].map((opcode) => [opcode.name.toLowerCase(), opcode]));
const opcodeNamed = (name: string): ControlOpcode => controls.get(name)!;

const maxFetches = 16;

/** A control-flow instruction whose address is not yet known. */
interface Placed extends Control {
  position: number;
  target?: Token[];
  clause?: number[];
}

export class Program implements Receiver {
  private raw = false;
  private last?: Token;
  private units = 0;
  private readonly words: number[] = [];
  private readonly placed: Placed[] = [];
  private readonly labels: [Token, number][] = [];

  // The run of groups or of fetches that is being collected, and the line that opened it, if any did.
  private header?: Control & { at: Token };
  private drafts: Draft[] = [];
  private readonly run = new Run();
  private fetches: Fields[] = [];

  constructor(private readonly names: Names) {}

  isInstruction(name: string): boolean {
    return alus.has(name) || controls.has(name);
  }

  label(name: Token): void {
    this.closeRun();
    this.labels.push([name, this.words.length / 2]);
  }

  statement(statement: Statement, joins: boolean): void {
    const { head } = statement;
    // NOP is an ALU instruction if it names a slot.
    const alu = head.text === 'nop' && statement.operands.length === 0 ? undefined : alus.get(head.text);
    const control = controls.get(head.text);
    if (!alu && !control && head.text !== '.raw' && head.text !== '.word') {
      fail(head, `unknown ${head.kind === 'dotted' ? 'directive' : 'instruction or macro'} ${spelling(head)}`);
    }
    if (joins && (!alu || this.drafts.length === 0)) fail(head, "'|' can only join ALU instructions into a group");
    if (alu) this.alu(alu, statement, joins);
    else if (control === fetchOpcode) this.fetch(statement);
    else if (control) this.control(control, statement);
    else this.directive(statement);
    this.last = head;
    this.checkSize(this.units + this.words.length / 2);
  }

  /** The program's words, or undefined if nothing would end it. */
  finish(): number[] | undefined {
    this.closeRun();
    const { words, names, placed } = this;
    const end = words.length / 2;
    if (!this.raw) {
      if (!placed.some(({ opcode }) => opcode.name === 'CF_END')) return undefined;
      if (end % 2 === 1) words.push(0, 0);
    }
    for (const form of ['plain', 'alu']) {
      for (const { opcode, fields, clause } of placed) {
        if (!clause || opcode.form !== form) continue;
        fields.address = words.length / 2;
        words.push(...clause);
      }
    }
    this.checkSize(words.length / 2);
    for (const [name, value] of this.labels) define(names, name, { kind: 'integer', value });
    for (const { opcode, fields, position, target } of placed) {
      const layout = layouts[opcode.form as 'plain' | 'alu'];
      if (target) fields.address = evaluateInteger(target, names, 'a target', 2 ** layout.address[2] - 1);
      if (target && !this.raw && fields.address >= end) fail(target[0], 'no instruction follows this target');
      [words[position], words[position + 1]] = pack(layout, fields);
    }
    return words;
  }

  private checkSize(units: number): void {
    if (units > maxUnits) fail(this.last!, `the program grows past the limit of ${maxUnits} 64-bit units`);
  }

  private directive({ head, operands, options }: Statement): void {
    if (options.length > 0) fail(options[0].key, `${head.text} takes no options`);
    if (head.text === '.raw') {
      if (this.last || this.labels.length > 0 || operands.length > 0) fail(head, '.raw goes alone, before any code');
      this.raw = true;
      return;
    }
    if (operands.length === 0 || operands.length % 2 === 1) fail(head, '.word takes pairs of 32-bit words');
    this.closeRun();
    this.words.push(...operands.map((tokens) => evaluateInteger(tokens, this.names, 'a word', 2 ** 32 - 1)));
  }

  private alu(opcode: AluOpcode, statement: Statement, joins: boolean): void {
    if (this.fetches.length > 0 || this.header?.opcode.form === 'plain') this.closeRun();
    if (!joins) this.closeGroup();
    const drafts = vectorize(opcode, statement, this.names);
    const misnamed = (source: Source): boolean =>
      isConstant(source) && this.raw !== source.selector < selectors.constant;
    if (drafts.some(({ sources }) => sources.some(misnamed))) {
      fail(statement.head, this.raw ? 'after .raw, read constants as kc0[N] or kc1[N]' : 'read constants as cb0[N]');
    }
    this.drafts.push(...drafts);
    if (this.drafts.length > 4) this.closeGroup();
  }

  private fetch(statement: Statement): void {
    if (this.raw || this.drafts.length > 0 || this.header?.opcode.form === 'alu') this.closeRun();
    const fields = controlFields(fetchOpcode, statement, this.names);
    if (this.raw) {
      this.words.push(...pack(layouts.fetch, fields, 4));
      return;
    }
    // The fetches of a clause are in flight together, so none may take its address from another.
    if (this.fetches.length === maxFetches || this.fetches.some(({ data }) => data === fields.index)) this.closeRun();
    this.fetches.push(fields);
    this.units += 2;
  }

  private control(opcode: ControlOpcode, statement: Statement): void {
    this.closeRun();
    const { head, operands, options } = statement;
    const fields = controlFields(opcode, statement, this.names);
    if (opcode.target === 'clause' && !this.raw) {
      expectOperands(statement, 0, 'no operands, as its clause follows it');
      const window = options.find(({ key }) => /\d$/.test(key.text));
      if (window) fail(window.key, 'constant windows are set by hand only after .raw');
      this.header = { opcode, fields, at: head };
      return;
    }
    if (opcode.target === 'clause') {
      expectOperands(statement, 2, 'an address and a length');
      const longest = opcode.form === 'alu' ? 128 : 64;
      fields.count = evaluateInteger(operands[1], this.names, 'the length', longest) - 1;
      if (fields.count < 0) fail(operands[1][0], 'a clause cannot be empty');
    } else if (opcode.target === 'next' && operands.length === 0) fields.address = this.words.length / 2 + 1;
    else if (opcode.target) expectOperands(statement, 1, 'a label');
    else if (opcode.form === 'plain') expectOperands(statement, 0, 'no operands');
    this.place({ opcode, fields, target: opcode.target && operands[0] });
  }

  private place(instruction: Omit<Placed, 'position'>): void {
    this.placed.push({ ...instruction, position: this.words.length });
    this.words.push(0, 0);
  }

  private closeGroup(): void {
    if (this.drafts.length === 0) return;
    const group = bundle(this.drafts);
    this.drafts = [];
    if (this.raw) {
      this.words.push(...encodeGroup(group));
      return;
    }
    this.run.add(group);
    this.units += group.instructions.length;
  }

  private closeRun(): void {
    this.closeGroup();
    const { header, fetches } = this;
    const words = fetches.flatMap((fields) => pack(layouts.fetch, fields, 4));
    const clauses: Clause[] =
      fetches.length > 0 ? [{ fields: { count: fetches.length - 1 }, words }] : this.run.takeClauses();
    if (header && clauses.length === 0) {
      fail(header.at, `${header.opcode.name} must be followed by the instructions of its clause`);
    }
    const usual = opcodeNamed(fetches.length > 0 ? 'tex' : 'alu');
    // When a run is cut into several clauses, a push comes before the first, and a pop or switch after the last.
    const marked = header?.opcode.name.endsWith('_AFTER') ? clauses.length - 1 : 0;
    clauses.forEach((clause, index) => {
      const { opcode, fields } = header && index === marked ? header : { opcode: usual, fields: usual.defaults };
      this.place({ opcode, fields: { ...fields, ...clause.fields }, clause: clause.words });
    });
    [this.header, this.fetches] = [undefined, []];
  }
}
