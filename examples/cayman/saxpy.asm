; y[i] = a * x[i] + y[i], in work groups of 64. Arguments: y, x, a (f32).
; Registers and order are chosen so that this assembles to the bytes that LLVM compiles from the same formula.

.const yBase = cb0[2].y
.const xBase = cb0[2].z
.const a = cb0[2].w

.reg thread = r0.x
.reg workGroup = r1.x
.reg offset = r0.w
.reg x = r0.x                       ; first the address, then the value
.reg y = r1.x
.reg yWord = r2.x
.reg result = r0.x

  LSHL_INT offset, workGroup, 6
  ADD_INT offset, pv.w, thread
  LSHL_INT offset, pv.w, 2
  ADD_INT x, xBase, pv.w
  ADD_INT y, yBase, offset
  LSHR_INT yWord, pv.x, 2           ; fetches take byte addresses, and stores word addresses
  FETCH y, y
  FETCH x, x
  MULADD_IEEE result, a, x, y
  STORE_DWORD result, yWord
  CF_END
